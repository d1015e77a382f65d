// The float expansions against LLVM's APFloat and the C library.

#include "test/wis/Machine.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringExtras.h"

#include <catch2/catch_test_macros.hpp>

#include <cfenv>
#include <cmath>
#include <format>
#include <random>

using namespace wis::test;
using llvm::APFloat;
using llvm::APInt;
using llvm::RoundingMode;
using Floats = std::vector<APFloat>;

namespace {

constexpr size_t samples = 1500;

struct Format {
  std::string name;
  const llvm::fltSemantics &semantics;

  unsigned width() const { return APFloat::getSizeInBits(semantics); }
  APFloat from(Bits bits) const {
    return {semantics, APInt(width(), uint64_t(bits), false, true)};
  }
};

const Format f16{"f16", APFloat::IEEEhalf()}, bf16{"bf16", APFloat::BFloat()},
    f32{"f32", APFloat::IEEEsingle()}, f64{"f64", APFloat::IEEEdouble()};
const std::array formats = {f16, bf16, f32, f64};

struct Direction {
  std::string name;
  RoundingMode mode;
  int environment;
};

const std::array<Direction, 4> directions = {
    {{"even", RoundingMode::NearestTiesToEven, FE_TONEAREST},
     {"zero", RoundingMode::TowardZero, FE_TOWARDZERO},
     {"down", RoundingMode::TowardNegative, FE_DOWNWARD},
     {"up", RoundingMode::TowardPositive, FE_UPWARD}}};

uint64_t bitsOf(const APFloat &value) {
  return value.bitcastToAPInt().getZExtValue();
}

APFloat convert(APFloat value, const llvm::fltSemantics &to,
                RoundingMode mode = RoundingMode::NearestTiesToEven) {
  bool inexact = false;
  value.convert(to, mode, &inexact);
  return value;
}

double toDouble(const APFloat &value) {
  return convert(value, f64.semantics).convertToDouble();
}

APFloat flushed(const APFloat &value) {
  return value.isDenormal()
             ? APFloat::getZero(value.getSemantics(), value.isNegative())
             : value;
}

/// Favours the ends of the range, the ends of narrower formats, numbers near
/// one, and fractions with long runs, which give ties and cancellation.
uint64_t sample(const Format &format, std::mt19937_64 &random) {
  unsigned fractionBits = APFloat::semanticsPrecision(format.semantics) - 1;
  int top = (1 << (format.width() - 1 - fractionBits)) - 1;
  const std::array anchors = {0,   0,    15,   -14,  -24, 31,      63,
                              127, -126, -149, -top, top, top / 4, -top / 4};
  int exponent = random() % 4 ? top / 2 + anchors[random() % anchors.size()]
                              : random() % top;
  exponent = std::clamp<int>(exponent, 0, top) + (random() % 5) - 2;
  uint64_t fraction = random();
  switch (random() % 5) {
  case 0:
    fraction = 0;
    break;
  case 1:
    fraction <<= random() % (fractionBits + 1);
    break;
  case 2:
    fraction = (fraction << random() % (fractionBits + 1)) + random() % 3 - 1;
    break;
  default:
    break;
  }
  return (random() % 2) << (format.width() - 1) |
         uint64_t(std::clamp(exponent, 0, top)) << fractionBits |
         (fraction & llvm::maxUIntN(fractionBits));
}

/// Runs `op` on floats, and fails at the first result that `accepts` refuses.
void check(const std::string &op, const Format &format, size_t arity,
           const std::string &result,
           const std::function<bool(const Floats &, Bits)> &accepts) {
  std::mt19937_64 random(1);
  std::vector<Lanes> args(arity, Lanes(samples));
  for (Lanes &lanes : args)
    for (Bits &lane : lanes)
      lane = sample(format, random);
  // The addend cancels the product, or the second term the first.
  for (size_t i = 0; arity > 1 && i < samples / 8; ++i) {
    APFloat near = format.from(args[0][i]);
    if (arity == 3)
      near = near * format.from(args[1][i]);
    args.back()[i] = bitsOf(-near) ^ (random() % 2);
  }
  Lanes got = Machine(op, std::vector(arity, format.name), {result})
                  .run(args, samples)[0];
  size_t lane = 0;
  std::string operands;
  for (; lane < samples; ++lane) {
    Floats floats;
    operands.clear();
    for (const Lanes &lanes : args) {
      floats.push_back(format.from(lanes[lane]));
      operands += " 0x" + llvm::utohexstr(lanes[lane]);
    }
    if (!accepts(floats, got[lane]))
      break;
  }
  INFO(op << " of" << operands << " gave 0x"
          << llvm::utohexstr(got[lane % samples]));
  CHECK(lane == samples);
}

void checkExact(const std::string &op, const Format &from, size_t arity,
                const Format &to, const std::function<APFloat(Floats)> &model) {
  check(op, from, arity, to.name, [&](const Floats &x, Bits got) {
    APFloat expected = model(x);
    return expected.isNaN() ? to.from(got).isNaN() : bitsOf(expected) == got;
  });
}

APFloat squareRoot(const APFloat &value, const Direction &direction) {
  std::fesetround(direction.environment);
  volatile double operand = toDouble(value);
  volatile double root = std::sqrt(operand);
  std::fesetround(FE_TONEAREST);
  return convert(APFloat(root), value.getSemantics(), direction.mode);
}

} // namespace

TEST_CASE("arithmetic rounds once in every direction and type") {
  for (const Format &format : formats)
    for (const Direction &direction : directions) {
      RoundingMode mode = direction.mode;
      auto test = [&](const std::string &op, size_t arity, auto update) {
        checkExact(op + " " + direction.name + " : " + format.name, format,
                   arity, format, [&](Floats x) { return update(x), x[0]; });
      };
      test("wis.fadd %0, %1", 2, [&](Floats &x) { x[0].add(x[1], mode); });
      test("wis.fsub %0, %1", 2, [&](Floats &x) { x[0].subtract(x[1], mode); });
      test("wis.fmul %0, %1", 2, [&](Floats &x) { x[0].multiply(x[1], mode); });
      test("wis.fdiv %0, %1", 2, [&](Floats &x) { x[0].divide(x[1], mode); });
      test("wis.fma %0, %1, %2", 3,
           [&](Floats &x) { x[0].fusedMultiplyAdd(x[1], x[2], mode); });
      test("wis.fround %0", 1, [&](Floats &x) { x[0].roundToIntegral(mode); });
      test("wis.fsqrt %0", 1,
           [&](Floats &x) { x[0] = squareRoot(x[0], direction); });
    }
}

TEST_CASE("flags act on operands and results") {
  for (const Format &format : {f16, f32}) {
    auto test = [&](const std::string &op, size_t arity, auto model) {
      checkExact(op + " : " + format.name, format, arity, format, model);
    };
    APFloat zero(format.semantics, 0), one(format.semantics, 1);
    test("wis.fmul %0, %1 ftz", 2, [&](const Floats &x) {
      APFloat product = flushed(x[0]) * flushed(x[1]);
      double exact = toDouble(flushed(x[0])) * toDouble(flushed(x[1]));
      APFloat scaled = convert(APFloat(exact * 16), format.semantics);
      double least = toDouble(APFloat::getSmallestNormalized(format.semantics));
      return std::abs(toDouble(scaled)) < 16 * least
                 ? APFloat::getZero(format.semantics, product.isNegative())
                 : product;
    });
    test("wis.fadd %0, %1 sat", 2, [&](const Floats &x) {
      APFloat sum = x[0] + x[1];
      return sum > zero ? std::min(sum, one) : zero;
    });
    test("wis.fneg %0 ftz", 1, [](const Floats &x) { return -flushed(x[0]); });
    test("wis.fmin %0, %1", 2,
         [](const Floats &x) { return llvm::minimumnum(x[0], x[1]); });
    test("wis.fmax %0, %1", 2,
         [](const Floats &x) { return llvm::maximumnum(x[0], x[1]); });
    test("wis.fmin %0, %1 keep_nan", 2,
         [](const Floats &x) { return llvm::minimum(x[0], x[1]); });
    test("wis.fmax %0, %1 keep_nan xorsign_abs", 2, [](const Floats &x) {
      APFloat larger = llvm::maximum(abs(x[0]), abs(x[1]));
      return x[0].isNegative() != x[1].isNegative() ? -larger : larger;
    });
    check("wis.fcmp ule %0, %1 ftz : " + format.name, format, 2, "i1",
          [](const Floats &x, Bits got) {
            return got == !(flushed(x[0]) > flushed(x[1]));
          });
  }
  checkExact("wis.fconvert %0 relu finite : f32 to f16", f32, 1, f16,
             [](const Floats &x) {
               APFloat half = convert(x[0], f16.semantics);
               return llvm::minimum(llvm::maximum(half, f16.from(0)),
                                    APFloat::getLargest(f16.semantics));
             });
}

TEST_CASE("edge cases give the bits that an H200 gives") {
  auto run = [](const std::string &op, Bits lhs, Bits rhs) {
    return uint32_t(Machine(op + " : f32", {"f32", "f32"}, {"f32"})
                        .run({{lhs}, {rhs}}, 1)[0][0]);
  };
  CHECK(run("wis.fmul %0, %1 ftz", 0x3f7fffff, 0x00800000) == 0);
  CHECK(run("wis.fmul %0, %1 ftz", 0x3f800000, 0x00800000) == 0x00800000);
  CHECK(run("wis.fdiv %0, %1 up ftz", 0x00800000, 0x3f800001) == 0);
  CHECK(run("wis.fmin %0, %1 keep_nan", 0xff800001, 0) == 0x7fffffff);
  Machine narrow("wis.fconvert %0 up ftz : f32 to f16", {"f32"}, {"f16"});
  CHECK(uint32_t(narrow.run({{1}}, 1)[0][0]) == 1);
  Machine single("wis.fconvert %0 ftz : f64 to f32", {"f64"}, {"f32"});
  CHECK(uint32_t(single.run({{0x380fffffe0000000}}, 1)[0][0]) == 0);
}

TEST_CASE("a pair is two floats") {
  std::string pair = "vector<2xf16>";
  Machine machine("wis.fma %0, %1, %2 relu : " + pair, {pair, pair, pair},
                  {pair});
  // (2, -3) * (2, 2) + (1, 1)
  CHECK(uint32_t(machine.run({{0xc2004000}, {0x40004000}, {0x3c003c00}},
                             1)[0][0]) == 0x00004500);
}

TEST_CASE("conversions round once and clamp") {
  for (const Format &from : formats)
    for (const Direction &direction : directions) {
      for (const Format &to : formats)
        checkExact("wis.fconvert %0 " + direction.name + " : " + from.name +
                       " to " + to.name,
                   from, 1, to, [&](const Floats &x) {
                     return convert(x[0], to.semantics, direction.mode);
                   });
      for (unsigned width : {8, 16, 32, 64})
        for (bool isSigned : {false, true}) {
          std::string sign = isSigned ? "signed" : "unsigned";
          std::string integer = "i" + std::to_string(width);
          check(std::format("wis.float_to_int {} %0 {} : {} to {}", sign,
                            direction.name, from.name, integer),
                from, 1, integer, [&](const Floats &x, Bits got) {
                  if (x[0].isNaN())
                    return got == Bits(std::max(width, from.width()) == 64)
                                      << (width - 1);
                  llvm::APSInt whole(width, !isSigned);
                  bool exact = false;
                  x[0].convertToInteger(whole, direction.mode, &exact);
                  return got == whole.getZExtValue();
                });

          std::mt19937_64 random(2);
          Lanes integers(200);
          for (Bits &value : integers) {
            uint64_t run = random() >> random() % 64 << random() % 64;
            value = (run + random() % 3 - 1) & llvm::maxUIntN(width);
          }
          std::string op =
              std::format("wis.int_to_float {} %0 {} : {} to {}", sign,
                          direction.name, integer, from.name);
          Lanes expected;
          for (Bits value : integers) {
            APFloat real(from.semantics);
            real.convertFromAPInt(APInt(width, value), isSigned,
                                  direction.mode);
            expected.push_back(bitsOf(real));
          }
          INFO(op);
          CHECK(bool(Machine(op, {integer}, {from.name})
                         .run({integers}, integers.size())[0] == expected));
        }
    }
}

TEST_CASE("tf32 and 8-bit floats") {
  for (auto [name, mode] : {std::pair{"even", RoundingMode::NearestTiesToEven},
                            {"zero", RoundingMode::TowardZero},
                            {"away", RoundingMode::NearestTiesToAway}})
    check(std::string("wis.to_tf32 %0 ") + name + " : f32 to i32", f32, 1,
          "i32", [&](const Floats &x, Bits got) {
            APFloat rounded = convert(x[0], APFloat::FloatTF32(), mode);
            if (x[0].isNaN() && mode == RoundingMode::NearestTiesToAway)
              return got == bitsOf(x[0]) >> 13 << 13;
            return x[0].isNaN() ? f32.from(got).isNaN()
                                : got == bitsOf(rounded) << 13;
          });

  for (const Format &format : {Format{"e4m3", APFloat::Float8E4M3FN()},
                               Format{"e5m2", APFloat::Float8E5M2()}}) {
    APFloat most =
        convert(APFloat::getLargest(format.semantics), f32.semantics);
    auto narrow = [&](const APFloat &x) {
      return x.isNaN() ? 0x7f
                       : bitsOf(convert(std::clamp(x, -most, most),
                                        format.semantics));
    };
    check("wis.to_fp8 " + format.name + " %0, %1 : i16", f32, 2, "i16",
          [&](const Floats &x, Bits got) {
            return got == (narrow(x[0]) | narrow(x[1]) << 8);
          });

    Machine widen("wis.from_fp8 " + format.name + " %0 : vector<2xf16>",
                  {"i16"}, {"vector<2xf16>"});
    for (Bits byte = 0; byte < 256; ++byte) {
      APFloat expected = convert(format.from(byte), f16.semantics);
      APFloat got = f16.from(widen.run({{byte << 8}}, 1)[0][0] >> 16);
      REQUIRE((expected.isNaN() ? got.isNaN() : got.bitwiseIsEqual(expected)));
    }
  }
}

TEST_CASE("approximate functions stay close, with the right special values") {
  struct Function {
    std::string name;
    double (*exact)(double);
    double absoluteError = 0;
  };
  const Function functions[] = {
      {"rcp", [](double x) { return 1 / x; }},
      {"sqrt", [](double x) { return std::sqrt(x); }},
      {"rsqrt", [](double x) { return 1 / std::sqrt(x); }},
      {"sin", [](double x) { return std::sin(x); }, 0x1p-28},
      {"cos", [](double x) { return std::cos(x); }, 0x1p-28},
      {"log2", [](double x) { return std::log2(x); }},
      {"exp2", [](double x) { return std::exp2(x); }},
      {"tanh", [](double x) { return std::tanh(x); }}};
  for (const Function &function : functions)
    check("wis.approx " + function.name + " %0 : f32", f32, 1, "f32",
          [&](const Floats &x, Bits bits) {
            double operand = toDouble(x[0]), got = toDouble(f32.from(bits));
            float exact = function.exact(operand);
            if (std::isnan(exact))
              return std::isnan(got);
            if (function.absoluteError > 0 && std::abs(operand) > 1e4)
              return std::abs(got) <= 1;
            if (exact == 0 || std::isinf(exact))
              return bits == std::bit_cast<uint32_t>(exact);
            return std::abs(got - exact) <= std::abs(exact) * 0x1p-23 +
                                                0x1p-149 +
                                                function.absoluteError;
          });

  checkExact("wis.approx_div %0, %1 : f32", f32, 2, f32, [](const Floats &x) {
    bool huge = std::abs(toDouble(x[1])) > 0x1p126;
    return x[0] /
           (huge ? APFloat::getInf(f32.semantics, x[1].isNegative()) : x[1]);
  });
}
