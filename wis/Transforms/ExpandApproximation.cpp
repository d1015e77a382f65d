// Approximate functions from Taylor series in f64, each cut off where the next
// term is below 2^-30. No target needs a maths library.

#include "wis/Transforms/Expand.h"
#include "wis/Transforms/SoftFloat.h"

#include <numbers>

using namespace mlir;

namespace wis::isa {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr int64_t bias = 1023;
constexpr unsigned fractionBits = 52;

/// The sum of `coefficient(i) * x^i` up to `degree`.
static Expr series(Expr x, int degree, function_ref<double(int)> coefficient) {
  Expr sum = x.emitter().real(x.getType(), coefficient(degree));
  for (int i = degree - 1; i >= 0; --i)
    sum = sum * x + coefficient(i);
  return sum;
}

static double inverseFactorial(int n) {
  double factorial = 1;
  for (int i = 2; i <= n; ++i)
    factorial *= i;
  return 1 / factorial;
}

static Expr exp2(Expr x) {
  // Beyond this an f32 is zero or infinite. A NaN passes.
  constexpr double limit = 200;
  x = select(x > limit, limit, x);
  x = select(x < -limit, -limit, x);
  // The sum holds the nearest whole number in its low bits.
  constexpr double shifter = 0x1.8p52;
  Expr shifted = x + shifter;
  Expr fraction = (x - (shifted - shifter)) * std::numbers::ln2;
  Expr scale = ((shifted.bits() + bias) << fractionBits).as(x.getType());
  return series(fraction, 8, inverseFactorial) * scale;
}

static Expr log2(Expr x) {
  Emitter &e = x.emitter();
  // x is m * 2^exponent, with m between the square roots of 1/2 and of 2.
  Expr exponent = (x.bits() - std::bit_cast<int64_t>(std::numbers::sqrt2 / 2))
                      .field(fractionBits, 12, Sign::Signed);
  Expr m = (x.bits() - (exponent << fractionBits)).as(x.getType());
  Expr above = m - 1;
  Expr s = above / (m + 1);
  Expr fraction = s * series(s * s, 5, [](int i) {
                    return 2 * std::numbers::log2e / (2 * i + 1);
                  });
  Expr result = fraction + e.make<IntToFloatOp>(x.getType(), Sign::Signed,
                                                exponent.resize(32));
  Expr special = select(x < 0, std::numeric_limits<double>::quiet_NaN(), x);
  special = select(eq(x, 0), -infinity, special);
  return select(isFinite(x) & (x > 0), result, special);
}

/// The sine of an angle in whole turns.
static Expr sinTurns(Expr turns) {
  Expr t = turns - turns.emitter().make<FRoundOp>(turns, Rounding::Even);
  t = select(t > 0.25, -t + 0.5, t);
  t = select(t < -0.25, -t - 0.5, t);
  Expr x = t * (2 * std::numbers::pi);
  return x * series(x * x, 6, [](int i) {
           return (i % 2 ? -1 : 1) * inverseFactorial(2 * i + 1);
         });
}

static Expr tanh(Expr x) {
  Expr power = exp2(x * (2 * std::numbers::log2e));
  Expr above = power - 1;
  Expr ratio = above / (power + 1);
  return select(x.abs() < 0x1p-12, x, ratio);
}

static Expr approximate(Approximation function, Expr value) {
  Emitter &e = value.emitter();
  Type type = value.getType();
  auto root = [&] { return e.make<FSqrtOp>(value, Rounding::Even); };
  auto wide = [&] { return value.to(e.getF64Type()); };
  constexpr double turnsPerRadian = std::numbers::inv_pi / 2;
  switch (function) {
  case Approximation::Rcp:
    return e.real(type, 1) / value;
  case Approximation::Sqrt:
    return root();
  case Approximation::Rsqrt:
    return e.real(type, 1) / root();
  case Approximation::Sin:
    return select(eq(value, 0), value,
                  sinTurns(wide() * turnsPerRadian).to(type));
  case Approximation::Cos:
    return sinTurns(wide() * turnsPerRadian + 0.25).to(type);
  case Approximation::Log2:
    return log2(wide()).to(type);
  case Approximation::Exp2:
    return exp2(wide()).to(type);
  case Approximation::Tanh:
    return tanh(wide()).to(type);
  }
  llvm_unreachable("unknown function");
}

Expansion expandApproximation(Emitter &e, Operation *op) {
  if (auto approx = dyn_cast<ApproxOp>(op)) {
    Expr value = e(approx.getValue());
    if (value.width() > 16)
      return Exprs{approximate(approx.getFunction(), value)};
    return Exprs{
        e.make<ApproxOp>(approx.getFunction(), value.to(e.getF32Type()))
            .to(value.getType())};
  }
  if (auto divide = dyn_cast<ApproxDivOp>(op)) {
    Expr divisor = e(divide.getRhs());
    if (!divide.getFull())
      divisor = select(divisor.abs() > 0x1p126, divisor * infinity, divisor);
    return Exprs{e(divide.getLhs()) / divisor};
  }
  return std::nullopt;
}

} // namespace wis::isa
