#include "wis/Transforms/Emitter.h"

using namespace mlir;
using Predicate = arith::CmpIPredicate;

namespace wis::isa {

Expr Expr::resize(unsigned to, Sign sign) const {
  Type type = owner->getIntegerType(to);
  if (to == width())
    return *this;
  if (to < width())
    return owner->make<arith::TruncIOp>(type, *this);
  return sign == Sign::Signed ? owner->make<arith::ExtSIOp>(type, *this)
                              : owner->make<arith::ExtUIOp>(type, *this);
}

Expr Expr::as(Type type) const {
  return type == getType() ? *this : owner->make<BitcastOp>(type, *this);
}

Expr Expr::bits() const { return as(owner->getIntegerType(width())); }

Expr Expr::to(Type type) const {
  return type == getType()
             ? *this
             : owner->make<FConvertOp>(type, *this, Rounding::Even);
}

Expr Expr::field(unsigned first, unsigned count, Sign sign) const {
  if (sign == Sign::Unsigned)
    return (*this >> first) & llvm::maxUIntN(count);
  return owner->make<ShrOp>(sign, *this << (width() - first - count),
                            owner->i32(width() - count));
}

Expr Expr::isNegative() const { return lessSigned(bits(), 0); }

Expr Expr::isNan() const { return ne(*this, *this); }

Expr Expr::abs() const { return owner->make<FAbsOp>(*this, FloatFlags::None); }

Expr Term::get(Emitter &emitter, Type type) const {
  if (expr)
    return expr;
  return isFloat(type) ? emitter.real(type, real)
                       : emitter.integer(bitWidth(type), integer);
}

static Expr like(Expr model, const Term &term) {
  return term.get(model.emitter(), model.getType());
}

template <typename Op>
static Expr binary(Expr lhs, const Term &rhs) {
  return lhs.emitter().make<Op>(lhs, like(lhs, rhs));
}

template <typename IntegerOp, typename FloatOp>
static Expr arithmetic(Expr lhs, const Term &rhs) {
  return isFloat(lhs.getType()) ? binary<FloatOp>(lhs, rhs)
                                : binary<IntegerOp>(lhs, rhs);
}

static Expr compare(Predicate predicate, Relation relation, Expr lhs,
                    const Term &rhs) {
  Emitter &e = lhs.emitter();
  return isFloat(lhs.getType())
             ? e.make<FCmpOp>(relation, lhs, like(lhs, rhs))
             : e.make<arith::CmpIOp>(predicate, lhs, like(lhs, rhs));
}

Expr operator+(Expr lhs, const Term &rhs) {
  return arithmetic<arith::AddIOp, FAddOp>(lhs, rhs);
}
Expr operator-(Expr lhs, const Term &rhs) {
  return arithmetic<arith::SubIOp, FSubOp>(lhs, rhs);
}
Expr operator*(Expr lhs, const Term &rhs) {
  return arithmetic<arith::MulIOp, FMulOp>(lhs, rhs);
}
Expr operator/(Expr lhs, const Term &rhs) { return binary<FDivOp>(lhs, rhs); }
Expr operator&(Expr lhs, const Term &rhs) {
  return binary<arith::AndIOp>(lhs, rhs);
}
Expr operator|(Expr lhs, const Term &rhs) {
  return binary<arith::OrIOp>(lhs, rhs);
}
Expr operator^(Expr lhs, const Term &rhs) {
  return binary<arith::XOrIOp>(lhs, rhs);
}
Expr operator<<(Expr lhs, const Term &rhs) {
  Emitter &e = lhs.emitter();
  return e.make<ShlOp>(lhs, rhs.get(e, e.getI32Type()));
}
Expr operator>>(Expr lhs, const Term &rhs) {
  Emitter &e = lhs.emitter();
  return e.make<ShrOp>(Sign::Unsigned, lhs, rhs.get(e, e.getI32Type()));
}
Expr operator<(Expr lhs, const Term &rhs) {
  return compare(Predicate::ult, Relation::Olt, lhs, rhs);
}
Expr operator<=(Expr lhs, const Term &rhs) {
  return compare(Predicate::ule, Relation::Ole, lhs, rhs);
}
Expr operator>(Expr lhs, const Term &rhs) {
  return compare(Predicate::ugt, Relation::Ogt, lhs, rhs);
}
Expr operator>=(Expr lhs, const Term &rhs) {
  return compare(Predicate::uge, Relation::Oge, lhs, rhs);
}
Expr eq(Expr lhs, const Term &rhs) {
  return compare(Predicate::eq, Relation::Oeq, lhs, rhs);
}
Expr ne(Expr lhs, const Term &rhs) {
  return compare(Predicate::ne, Relation::Une, lhs, rhs);
}
Expr lessSigned(Expr lhs, const Term &rhs) {
  return compare(Predicate::slt, Relation::Olt, lhs, rhs);
}

Expr operator-(Expr value) {
  return isFloat(value.getType())
             ? value.emitter().make<FNegOp>(value, FloatFlags::None)
             : like(value, 0) - value;
}

Expr operator~(Expr value) { return value ^ -1; }

Expr min(Expr lhs, const Term &rhs, Sign sign) {
  return sign == Sign::Signed ? binary<arith::MinSIOp>(lhs, rhs)
                              : binary<arith::MinUIOp>(lhs, rhs);
}

Expr max(Expr lhs, const Term &rhs, Sign sign) {
  return sign == Sign::Signed ? binary<arith::MaxSIOp>(lhs, rhs)
                              : binary<arith::MaxUIOp>(lhs, rhs);
}

Expr fma(Expr lhs, const Term &rhs, const Term &addend) {
  Expr factor = like(lhs, rhs);
  return lhs.emitter().make<FmaOp>(lhs, factor, like(lhs, addend));
}

Expr select(Expr condition, const Term &ifTrue, const Term &ifFalse) {
  Emitter &e = condition.emitter();
  Expr model = ifTrue.expr ? ifTrue.expr : ifFalse.expr;
  Type type = model ? model.getType() : e.getI32Type();
  Expr first = ifTrue.get(e, type);
  return e.make<arith::SelectOp>(condition, first, ifFalse.get(e, type));
}

SmallVector<Value, 4> values(ArrayRef<Expr> exprs) {
  return {exprs.begin(), exprs.end()};
}

static SmallVector<Type> typesOf(ArrayRef<Expr> exprs) {
  return llvm::to_vector(ValueRange(values(exprs)).getTypes());
}

Exprs Emitter::operator()(ValueRange range) {
  Exprs result;
  for (Value value : range)
    result.emplace_back(*this, value);
  return result;
}

Expr Emitter::integer(unsigned width, int64_t value) {
  APInt bits = APInt(64, value).sextOrTrunc(width);
  return make<arith::ConstantOp>(getIntegerAttr(getIntegerType(width), bits));
}

Expr Emitter::real(Type type, double value) {
  return make<arith::ConstantOp>(getFloatAttr(type, value));
}

Expr Emitter::pack(ArrayRef<Expr> parts, Type whole) {
  return parts.size() == 1 ? parts[0].as(whole)
                           : make<PackOp>(whole, ValueRange(values(parts)));
}

Exprs Emitter::unpack(Expr whole, Type part) {
  SmallVector<Type> types(whole.width() / bitWidth(part), part);
  if (types.size() == 1)
    return {whole.as(part)};
  return (*this)(create<UnpackOp>(TypeRange(types), Value(whole)).getParts());
}

Expr Emitter::header(unsigned width, size_t offset) {
  return make<HeaderOp>(getIntegerType(width), offset);
}

Expr Emitter::load(Space space, unsigned width, Expr address, Order order,
                   Scope scope) {
  return make<LoadOp>(TypeRange(getIntegerType(width)), space, address, order,
                      scope);
}

void Emitter::store(Space space, Expr address, Expr value, Order order,
                    Scope scope) {
  create<StoreOp>(space, address, values(value), order, scope);
}

Block *Emitter::split(TypeRange arguments) {
  Block *head = getInsertionBlock();
  Block *rest = head->splitBlock(getInsertionPoint());
  for (Type type : arguments)
    rest->addArgument(type, getLoc());
  setInsertionPointToEnd(head);
  return rest;
}

Block *Emitter::addBlock(Block *next, TypeRange arguments) {
  InsertionGuard stay(*this);
  return createBlock(next, arguments,
                     SmallVector<Location>(arguments.size(), getLoc()));
}

Exprs Emitter::when(Expr condition, ArrayRef<Expr> otherwise,
                    function_ref<Exprs()> then) {
  Block *rest = split(typesOf(otherwise));
  Block *taken = addBlock(rest);
  create<cf::CondBranchOp>(condition, taken, ValueRange(), rest,
                           values(otherwise));
  setInsertionPointToEnd(taken);
  Exprs results = then();
  create<cf::BranchOp>(rest, values(results));
  setInsertionPointToStart(rest);
  return (*this)(rest->getArguments());
}

void Emitter::when(Expr condition, function_ref<void()> then) {
  when(condition, {}, [&] {
    then();
    return Exprs();
  });
}

Exprs Emitter::repeat(ArrayRef<Expr> start, function_ref<Expr(Exprs &)> body) {
  Block *rest = split();
  Block *loop = addBlock(rest, typesOf(start));
  create<cf::BranchOp>(loop, values(start));
  setInsertionPointToEnd(loop);
  Exprs variables = (*this)(loop->getArguments());
  Expr again = body(variables);
  create<cf::CondBranchOp>(again, loop, values(variables), rest, ValueRange());
  setInsertionPointToStart(rest);
  return variables;
}

void Emitter::fault(abi::Fault kind, Expr address) {
  auto at = getLoc()->findInstanceOf<FileLineColLoc>();
  Expr line = i32(at ? at.getLine() : 0);
  create<FaultOp>(i32(static_cast<uint32_t>(kind)), address, line);
}

void Emitter::faultIf(Expr condition, abi::Fault kind) {
  Block *rest = split();
  Block *failed = addBlock(rest);
  create<cf::CondBranchOp>(condition, failed, rest);
  setInsertionPointToEnd(failed);
  fault(kind, i64(0));
  setInsertionPointToStart(rest);
}

FuncOp Emitter::define(SymbolTable &symbols, StringRef name, TypeRange inputs,
                       function_ref<Exprs(Exprs)> body) {
  InsertionGuard stay(*this);
  // It serves every caller, so no one caller's line is right for it.
  Location caller = getLoc();
  setLoc(getUnknownLoc());
  clearInsertionPoint();
  auto function = create<FuncOp>(name, getFunctionType(inputs, {}));
  symbols.insert(function);
  setInsertionPointToEnd(&function.front());
  Exprs results = body((*this)(function.getArguments()));
  create<ReturnOp>(values(results));
  function.setFunctionType(getFunctionType(inputs, typesOf(results)));
  setLoc(caller);
  return function;
}

Exprs Emitter::call(FuncOp callee, ArrayRef<Expr> args) {
  return (*this)(
      create<CallOp>(callee.getResultTypes(), callee.getSymName(), values(args))
          .getResults());
}

} // namespace wis::isa
