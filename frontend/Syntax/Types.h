// PTX's fundamental types and state spaces.

#ifndef WIS_FRONTEND_SYNTAX_TYPES_H
#define WIS_FRONTEND_SYNTAX_TYPES_H

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace wis::frontend {

struct PtxType {
  enum Kind : uint8_t {
    Predicate,
    Bits,
    Unsigned,
    Signed,
    /// IEEE 754 binary16, binary32 or binary64.
    Float,
    BFloat,
    /// A format that only conversions and matrix instructions understand.
    Narrow,
  };
  Kind kind = Bits;
  /// Of all lanes together.
  uint8_t bits = 32;
  /// Two for packed types such as `.f16x2`.
  uint8_t lanes = 1;

  bool operator==(const PtxType &) const = default;
  bool isSigned() const { return kind == Signed; }
  bool isFloat() const { return kind == Float || kind == BFloat; }
  bool isInteger() const { return kind == Unsigned || kind == Signed; }
  unsigned bytes() const { return (bits + 7) / 8; }
  PtxType lane() const { return {kind, static_cast<uint8_t>(bits / lanes)}; }
  PtxType withBits(unsigned width) const {
    return {kind, static_cast<uint8_t>(width)};
  }
};

namespace types {
constexpr PtxType pred{PtxType::Predicate, 1};
constexpr PtxType b16{PtxType::Bits, 16};
constexpr PtxType b32{PtxType::Bits, 32};
constexpr PtxType b64{PtxType::Bits, 64};
constexpr PtxType u32{PtxType::Unsigned, 32};
constexpr PtxType s32{PtxType::Signed, 32};
constexpr PtxType f16{PtxType::Float, 16};
constexpr PtxType f32{PtxType::Float, 32};
constexpr PtxType f64{PtxType::Float, 64};
} // namespace types

/// `name` includes the dot.
std::optional<PtxType> typeNamed(llvm::StringRef name);

enum class StateSpace : uint8_t {
  Generic,
  Register,
  Global,
  Constant,
  Shared,
  Local,
  Param,
};

std::optional<StateSpace> stateSpaceNamed(llvm::StringRef name);

/// The bits of `value` rounded to the scalar float type `type`.
uint64_t floatBits(double value, PtxType type);

} // namespace wis::frontend

#endif // WIS_FRONTEND_SYNTAX_TYPES_H
