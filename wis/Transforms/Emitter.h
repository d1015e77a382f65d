// Lets passes write WIS as C++ expressions, with structured control flow.

#ifndef WIS_TRANSFORMS_EMITTER_H
#define WIS_TRANSFORMS_EMITTER_H

#include "wis/ABI/KernelABI.h"
#include "wis/IR/Ops.h"

namespace wis::isa {

class Emitter;

/// A value whose operators emit ops. Integers are taken as unsigned, and float
/// comparisons are false for a NaN, but for `!=`.
class Expr : public mlir::Value {
public:
  Expr() = default;
  Expr(Emitter &emitter, mlir::Value value)
      : mlir::Value(value), owner(&emitter) {}

  Emitter &emitter() const { return *owner; }
  unsigned width() const { return bitWidth(getType()); }

  /// Truncates, or extends as `sign` says.
  Expr resize(unsigned width, Sign sign = Sign::Unsigned) const;
  /// The same bits as another type.
  Expr as(mlir::Type type) const;
  /// The same bits as an integer.
  Expr bits() const;
  /// Converts a float, rounding to even.
  Expr to(mlir::Type type) const;
  /// `count` bits from bit `first` on, at the same width.
  Expr field(unsigned first, unsigned count, Sign sign = Sign::Unsigned) const;
  /// Whether the top bit is set, of a float too.
  Expr isNegative() const;
  Expr isNan() const;
  Expr abs() const;

private:
  Emitter *owner = nullptr;
};

/// An expression, or a number that takes the type of what it is used with.
class Term {
public:
  Term(Expr expr) : expr(expr) {}
  template <std::integral T>
  Term(T number) : integer(number), real(static_cast<double>(number)) {}
  Term(double number) : real(number) {}

  Expr get(Emitter &emitter, mlir::Type type) const;
  /// The expression, if it is one.
  Expr expr;

private:
  int64_t integer = 0;
  double real = 0;
};

using Exprs = llvm::SmallVector<Expr, 4>;

#define WIS_OPERATOR(symbol) Expr operator symbol(Expr lhs, const Term &rhs);
WIS_OPERATOR(+)
WIS_OPERATOR(-)
WIS_OPERATOR(*)
WIS_OPERATOR(/)
WIS_OPERATOR(&)
WIS_OPERATOR(|)
WIS_OPERATOR(^)
WIS_OPERATOR(<<)
WIS_OPERATOR(>>)
WIS_OPERATOR(<)
WIS_OPERATOR(<=)
WIS_OPERATOR(>)
WIS_OPERATOR(>=)
#undef WIS_OPERATOR
Expr operator-(Expr value);
Expr operator~(Expr value);
/// `==` and `!=` keep the meaning that they have for every mlir::Value.
Expr eq(Expr lhs, const Term &rhs);
Expr ne(Expr lhs, const Term &rhs);
Expr lessSigned(Expr lhs, const Term &rhs);
Expr min(Expr lhs, const Term &rhs, Sign sign = Sign::Unsigned);
Expr max(Expr lhs, const Term &rhs, Sign sign = Sign::Unsigned);
Expr fma(Expr lhs, const Term &rhs, const Term &addend);
/// If both choices are numbers, the result is an i32.
Expr select(Expr condition, const Term &ifTrue, const Term &ifFalse);

class Emitter : public mlir::ImplicitLocOpBuilder {
public:
  /// Inserts before `op`, with its location.
  explicit Emitter(mlir::Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op) {}

  Expr operator()(mlir::Value value) { return {*this, value}; }
  Exprs operator()(mlir::ValueRange values);

  /// Makes an op and gives its first result.
  template <typename Op, typename... Args>
  Expr make(Args &&...args) {
    return {*this, create<Op>(std::forward<Args>(args)...)->getResult(0)};
  }

  /// Extends the sign of `value`, or truncates it.
  Expr integer(unsigned width, int64_t value);
  Expr i32(int64_t value) { return integer(32, value); }
  Expr i64(int64_t value) { return integer(64, value); }
  Expr real(mlir::Type type, double value);
  Expr pack(llvm::ArrayRef<Expr> parts, mlir::Type whole);
  Exprs unpack(Expr whole, mlir::Type part);

  Expr special(Special which) { return make<SpecialOp>(which); }
  Expr header(unsigned width, size_t offset);
  Expr load(Space space, unsigned width, Expr address,
            Order order = Order::Weak, Scope scope = Scope::Device);
  void store(Space space, Expr address, Expr value, Order order = Order::Weak,
             Scope scope = Scope::Device);

  /// Gives what `then` gives if `condition` holds, else `otherwise`.
  Exprs when(Expr condition, llvm::ArrayRef<Expr> otherwise,
             llvm::function_ref<Exprs()> then);
  void when(Expr condition, llvm::function_ref<void()> then);
  /// Runs `body` at least once. It updates the variables, which start as
  /// `start`, and says whether to go on. Gives their last values.
  Exprs repeat(llvm::ArrayRef<Expr> start,
               llvm::function_ref<Expr(Exprs &)> body);

  /// Ends the block with a fault at the present source line.
  void fault(abi::Fault kind, Expr address);
  void faultIf(Expr condition, abi::Fault kind);
  /// What `wis.fault` does, but the thread goes on.
  void recordFault(Expr kind, Expr address, Expr line);

  /// Adds a function, under another name if that one is taken. `body` gets its
  /// arguments and gives its results.
  FuncOp define(mlir::SymbolTable &symbols, llvm::StringRef name,
                mlir::TypeRange inputs, llvm::function_ref<Exprs(Exprs)> body);
  Exprs call(FuncOp callee, llvm::ArrayRef<Expr> args);

  /// Moves what follows the insertion point to a new block, which it gives.
  mlir::Block *split(mlir::TypeRange arguments = {});
  /// A new block in front of `next`.
  mlir::Block *addBlock(mlir::Block *next, mlir::TypeRange arguments = {});
};

/// MLIR's ranges take only arrays of plain values.
llvm::SmallVector<mlir::Value, 4> values(llvm::ArrayRef<Expr> exprs);

/// The ops of a kind in `root`, last first. Splitting a block at each of them
/// in this order takes linear time.
template <typename Op = mlir::Operation *>
llvm::SmallVector<Op> lastToFirst(mlir::Operation *root) {
  llvm::SmallVector<Op> ops;
  root->walk([&](Op op) { ops.push_back(op); });
  std::reverse(ops.begin(), ops.end());
  return ops;
}

} // namespace wis::isa

#endif // WIS_TRANSFORMS_EMITTER_H
