#include "frontend/Syntax/Types.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace wis::frontend {

std::optional<PtxType> typeNamed(StringRef name) {
  using enum PtxType::Kind;
  static constexpr std::pair<StringLiteral, PtxType> table[] = {
      {".b32", {Bits, 32}},
      {".b64", {Bits, 64}},
      {".b16", {Bits, 16}},
      {".b8", {Bits, 8}},
      {".u32", {Unsigned, 32}},
      {".u64", {Unsigned, 64}},
      {".u16", {Unsigned, 16}},
      {".u8", {Unsigned, 8}},
      {".s32", {Signed, 32}},
      {".s64", {Signed, 64}},
      {".s16", {Signed, 16}},
      {".s8", {Signed, 8}},
      {".f32", {Float, 32}},
      {".f64", {Float, 64}},
      {".pred", {Predicate, 1}},
      {".b128", {Bits, 128}},
      {".f16", {Float, 16}},
      {".f16x2", {Float, 32, 2}},
      {".bf16", {BFloat, 16}},
      {".bf16x2", {BFloat, 32, 2}},
      {".f32x2", {Float, 64, 2}},
      {".tf32", {Narrow, 32}},
      {".u16x2", {Unsigned, 32, 2}},
      {".s16x2", {Signed, 32, 2}},
      {".e4m3", {Narrow, 8}},
      {".e4m3x2", {Narrow, 16, 2}},
      {".e5m2", {Narrow, 8}},
      {".e5m2x2", {Narrow, 16, 2}},
      {".u4", {Unsigned, 4}},
      {".s4", {Signed, 4}},
      {".u2", {Unsigned, 2}},
      {".s2", {Signed, 2}},
      {".b1", {Bits, 1}},
  };
  for (auto [spelling, type] : table)
    if (spelling == name)
      return type;
  return std::nullopt;
}

std::optional<StateSpace> stateSpaceNamed(StringRef name) {
  return StringSwitch<std::optional<StateSpace>>(name)
      .Case(".reg", StateSpace::Register)
      .Case(".global", StateSpace::Global)
      .Case(".const", StateSpace::Constant)
      // Without clusters, a block's cluster is the block itself.
      .Cases(".shared", ".shared::cta", ".shared::cluster", StateSpace::Shared)
      .Case(".local", StateSpace::Local)
      .Cases(".param", ".param::entry", ".param::func", StateSpace::Param)
      .Default(std::nullopt);
}

uint64_t floatBits(double value, PtxType type) {
  APFloat number(value);
  bool inexact = false;
  if (type.bits != 64)
    number.convert(type.bits == 32                ? APFloat::IEEEsingle()
                   : type.kind == PtxType::BFloat ? APFloat::BFloat()
                                                  : APFloat::IEEEhalf(),
                   APFloat::rmNearestTiesToEven, &inexact);
  return number.bitcastToAPInt().getZExtValue();
}

} // namespace wis::frontend
