#include "frontend/Lowering/Builder.h"

using namespace mlir;
using wis::isa::Sign;

namespace wis::frontend {

Value Term::resolve(Other other, Type type) const {
  return other.value ? other.value : builder->constant(type, other.number);
}

template <typename Op>
Term Term::binary(Other other) const {
  return builder->make<Op>(getType(), *this, resolve(other, getType()));
}

Term Term::operator+(Other other) const {
  return !other.value && other.number == 0 ? *this
                                           : binary<arith::AddIOp>(other);
}
Term Term::operator-(Other other) const { return binary<arith::SubIOp>(other); }
Term Term::operator*(Other other) const { return binary<arith::MulIOp>(other); }
Term Term::operator&(Other other) const { return binary<arith::AndIOp>(other); }
Term Term::operator|(Other other) const { return binary<arith::OrIOp>(other); }
Term Term::operator^(Other other) const { return binary<arith::XOrIOp>(other); }
Term Term::operator-() const { return builder->constant(getType(), 0) - *this; }

Term Term::operator<<(Other amount) const {
  if (!amount.value && amount.number == 0)
    return *this;
  return builder->make<isa::ShlOp>(getType(), *this,
                                   resolve(amount, builder->getI32Type()));
}

Term Term::shr(Other amount, Sign sign) const {
  if (!amount.value && amount.number == 0)
    return *this;
  return builder->make<isa::ShrOp>(getType(), sign, *this,
                                   resolve(amount, builder->getI32Type()));
}

Term Term::min(Other other, Sign sign) const {
  return sign == Sign::Signed ? binary<arith::MinSIOp>(other)
                              : binary<arith::MinUIOp>(other);
}

Term Term::max(Other other, Sign sign) const {
  return sign == Sign::Signed ? binary<arith::MaxSIOp>(other)
                              : binary<arith::MaxUIOp>(other);
}

Term Term::compare(Relation relation, Other other) const {
  return builder->make<arith::CmpIOp>(builder->getI1Type(), relation, *this,
                                      resolve(other, getType()));
}

Term Term::select(Other ifTrue, Other ifFalse) const {
  Type type = (ifTrue.value ? ifTrue.value : ifFalse.value).getType();
  return builder->make<arith::SelectOp>(type, *this, resolve(ifTrue, type),
                                        resolve(ifFalse, type));
}

Term Term::resize(unsigned bits, Sign sign) const {
  unsigned from = width();
  if (bits == from)
    return *this;
  Type type = builder->getIntegerType(bits);
  return bits < from            ? builder->make<arith::TruncIOp>(type, *this)
         : sign == Sign::Signed ? builder->make<arith::ExtSIOp>(type, *this)
                                : builder->make<arith::ExtUIOp>(type, *this);
}

Term Term::clampTo(PtxType type, Sign sign) const {
  bool isSigned = sign == Sign::Signed;
  unsigned magnitudeBits = type.bits - type.isSigned();
  Term result = *this;
  if (isSigned && !type.isSigned())
    result = result.max(0, sign);
  else if (isSigned && type.bits < width())
    result = result.max(llvm::minIntN(type.bits), sign);
  if (magnitudeBits < width() - isSigned)
    result = result.min(llvm::maxUIntN(magnitudeBits), sign);
  return result;
}

Term Term::bitcast(Type type) const {
  if (getType() == type)
    return *this;
  if (auto cast = getDefiningOp<isa::BitcastOp>())
    return builder->wrap(cast.getValue()).bitcast(type);
  return builder->make<isa::BitcastOp>(type, *this);
}

Term Term::asInteger() const {
  return llvm::isa<IntegerType>(getType())
             ? *this
             : bitcast(builder->getIntegerType(width()));
}

Terms Term::unpack(Type part) const {
  SmallVector<Type, 4> types(width() / isa::bitWidth(part), part);
  if (types.size() == 1)
    return {bitcast(part)};
  return builder->wrap(
      builder->emit<isa::UnpackOp>(TypeRange(types), *this).getParts());
}

SmallVector<Value, 8> valuesOf(ArrayRef<Term> terms) {
  return {terms.begin(), terms.end()};
}

Builder::Builder(MLIRContext *context)
    : OpBuilder(context), location(getUnknownLoc()), unknown(location) {}

void Builder::placePrologue(Block &entry) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(prologue)))
    if (op.use_empty())
      op.erase();
  entry.getOperations().splice(entry.begin(), prologue.getOperations());
}

Type Builder::typeOf(PtxType type) {
  if (!type.isFloat() || (type.lanes > 1 && type.bits > 32))
    return getIntegerType(type.bits);
  unsigned bits = type.bits / type.lanes;
  Type lane = type.kind == PtxType::BFloat ? getBF16Type()
              : bits == 16                 ? getF16Type()
              : bits == 32                 ? getF32Type()
                                           : getF64Type();
  return type.lanes == 1 ? lane : VectorType::get(2, lane);
}

Terms Builder::wrap(ValueRange values) {
  Terms terms;
  for (Value value : values)
    terms.push_back(wrap(value));
  return terms;
}

Term Builder::constant(Type type, int64_t bits) {
  unsigned width = isa::bitWidth(type);
  bits = llvm::SignExtend64(bits, std::min(width, 64U));
  if (Value known = constants.lookup({type, bits}))
    return wrap(known);

  APInt number(width, bits, /*isSigned=*/true);
  Term made;
  if (auto floatType = dyn_cast<FloatType>(type))
    made = makeInPrologue<arith::ConstantOp>(
        type,
        getFloatAttr(type, APFloat(floatType.getFloatSemantics(), number)));
  else if (llvm::isa<IntegerType>(type) && width <= 64)
    made =
        makeInPrologue<arith::ConstantOp>(type, getIntegerAttr(type, number));
  else if (llvm::isa<IntegerType>(type))
    made = makeInPrologue<arith::ExtSIOp>(type, constant(getI64Type(), bits));
  else
    made = makeInPrologue<isa::BitcastOp>(type, word(bits));
  constants[{type, bits}] = made;
  return made;
}

Term Builder::pack(Type type, ArrayRef<Term> parts) {
  if (parts.size() == 1)
    return parts.front().bitcast(type);
  return make<isa::PackOp>(type, ValueRange(valuesOf(parts)));
}

} // namespace wis::frontend
