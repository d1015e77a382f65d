// Integer and float primitives. Each is built so that no operand gives poison.

#include "jit/lowering/Lowering.h"

using namespace llvm;
namespace arith = mlir::arith;

namespace wis::jit {

Type *convertType(mlir::Type type, LLVMContext &context) {
  if (auto pair = dyn_cast<mlir::VectorType>(type))
    return FixedVectorType::get(convertType(pair.getElementType(), context), 2);
  if (auto real = dyn_cast<mlir::FloatType>(type))
    return Type::getFloatingPointTy(context, real.getFloatSemantics());
  return IntegerType::get(context, type.getIntOrFloatBitWidth());
}

bool hasDefaultMode(mlir::Operation *op) {
  auto rounding = op->getAttrOfType<isa::RoundingAttr>("rounding");
  return (!rounding || rounding.getValue() == isa::Rounding::Even) &&
         op->getAttrOfType<isa::FloatFlagsAttr>("flags").getValue() ==
             isa::FloatFlags::None;
}

namespace {

class Arithmetic {
public:
  Arithmetic(IRBuilder<> &builder, mlir::Operation *op, Operands operands)
      : b(builder), op(op), in(operands),
        type(convertType(op->getResult(0).getType(), builder.getContext())) {}

  /// Null for an op that is not arithmetic.
  Value *lower();

private:
  Value *constant(arith::ConstantOp op);
  Value *shift(Instruction::BinaryOps opcode);
  Value *divide(isa::Sign sign, bool remainder);
  Value *multiplyHigh(isa::Sign sign);
  Value *pack();
  Value *floatToInt(isa::Sign sign);
  Value *intrinsic(Intrinsic::ID id) { return b.CreateIntrinsic(id, type, in); }

  IRBuilder<> &b;
  mlir::Operation *op;
  Operands in;
  Type *type;
};

} // namespace

Value *Arithmetic::constant(arith::ConstantOp op) {
  if (auto real = dyn_cast<mlir::FloatAttr>(op.getValue()))
    return ConstantFP::get(type, real.getValue());
  return b.getInt(cast<mlir::IntegerAttr>(op.getValue()).getValue());
}

Value *Arithmetic::shift(Instruction::BinaryOps opcode) {
  Value *most = b.getInt32(type->getIntegerBitWidth() - 1);
  Value *amount = b.CreateBinaryIntrinsic(Intrinsic::umin, in[1], most);
  Value *shifted =
      b.CreateBinOp(opcode, in[0], b.CreateZExtOrTrunc(amount, type));
  if (opcode == Instruction::AShr)
    return shifted;
  return b.CreateSelect(b.CreateICmpULE(in[1], most), shifted,
                        Constant::getNullValue(type));
}

Value *Arithmetic::divide(isa::Sign sign, bool remainder) {
  Value *ones = Constant::getAllOnesValue(type);
  Value *byZero = b.CreateIsNull(in[1]);
  Value *unsafe = byZero;
  auto opcode = remainder ? Instruction::URem : Instruction::UDiv;
  if (sign == isa::Sign::Signed) {
    opcode = remainder ? Instruction::SRem : Instruction::SDiv;
    Value *least =
        b.getInt(APInt::getSignedMinValue(type->getIntegerBitWidth()));
    unsafe = b.CreateOr(unsafe, b.CreateAnd(b.CreateICmpEQ(in[0], least),
                                            b.CreateICmpEQ(in[1], ones)));
  }
  Value *divisor = b.CreateSelect(unsafe, ConstantInt::get(type, 1), in[1]);
  return b.CreateSelect(byZero, ones, b.CreateBinOp(opcode, in[0], divisor));
}

Value *Arithmetic::multiplyHigh(isa::Sign sign) {
  unsigned width = type->getIntegerBitWidth();
  auto widen = [&](Value *value) {
    return b.CreateIntCast(value, b.getIntNTy(2 * width),
                           sign == isa::Sign::Signed);
  };
  Value *lhs = widen(in[0]);
  return b.CreateTrunc(b.CreateLShr(b.CreateMul(lhs, widen(in[1])), width),
                       type);
}

Value *Arithmetic::pack() {
  Type *part = b.getIntNTy(in[0]->getType()->getPrimitiveSizeInBits());
  Value *parts = PoisonValue::get(FixedVectorType::get(part, in.size()));
  for (auto [index, value] : enumerate(in))
    parts = b.CreateInsertElement(parts, b.CreateBitCast(value, part), index);
  return b.CreateBitCast(parts, type);
}

Value *Arithmetic::floatToInt(isa::Sign sign) {
  Value *clamped = b.CreateIntrinsic(
      sign == isa::Sign::Signed ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat,
      {type, in[0]->getType()}, in);
  unsigned width = type->getIntegerBitWidth();
  if (width != 64 && !in[0]->getType()->isDoubleTy())
    return clamped;
  return b.CreateSelect(b.CreateFCmpUNO(in[0], in[0]),
                        b.getInt(APInt::getSignMask(width)), clamped);
}

Value *Arithmetic::lower() {
  using enum CmpInst::Predicate;
  // Indexed by the enumerations of the ops.
  static constexpr CmpInst::Predicate integerRelations[] = {
      ICMP_EQ,  ICMP_NE,  ICMP_SLT, ICMP_SLE, ICMP_SGT,
      ICMP_SGE, ICMP_ULT, ICMP_ULE, ICMP_UGT, ICMP_UGE};
  static constexpr CmpInst::Predicate floatRelations[] = {
      FCMP_OEQ, FCMP_ONE, FCMP_OLT, FCMP_OLE, FCMP_OGT, FCMP_OGE, FCMP_ORD,
      FCMP_UEQ, FCMP_UNE, FCMP_ULT, FCMP_ULE, FCMP_UGT, FCMP_UGE, FCMP_UNO};
  static constexpr Intrinsic::ID roundings[] = {
      Intrinsic::roundeven, Intrinsic::trunc, Intrinsic::floor,
      Intrinsic::ceil};

#define WIS_CASE(Op, result)                                                   \
  if ([[maybe_unused]] auto self = dyn_cast<Op>(op))                           \
    return result;
  WIS_CASE(arith::ConstantOp, constant(self))
  WIS_CASE(arith::AddIOp, b.CreateAdd(in[0], in[1]))
  WIS_CASE(arith::SubIOp, b.CreateSub(in[0], in[1]))
  WIS_CASE(arith::MulIOp, b.CreateMul(in[0], in[1]))
  WIS_CASE(arith::AndIOp, b.CreateAnd(in[0], in[1]))
  WIS_CASE(arith::OrIOp, b.CreateOr(in[0], in[1]))
  WIS_CASE(arith::XOrIOp, b.CreateXor(in[0], in[1]))
  WIS_CASE(arith::MinSIOp, intrinsic(Intrinsic::smin))
  WIS_CASE(arith::MaxSIOp, intrinsic(Intrinsic::smax))
  WIS_CASE(arith::MinUIOp, intrinsic(Intrinsic::umin))
  WIS_CASE(arith::MaxUIOp, intrinsic(Intrinsic::umax))
  WIS_CASE(arith::CmpIOp,
           b.CreateICmp(integerRelations[to_underlying(self.getPredicate())],
                        in[0], in[1]))
  WIS_CASE(arith::SelectOp, b.CreateSelect(in[0], in[1], in[2]))
  WIS_CASE(arith::ExtSIOp, b.CreateSExt(in[0], type))
  WIS_CASE(arith::ExtUIOp, b.CreateZExt(in[0], type))
  WIS_CASE(arith::TruncIOp, b.CreateTrunc(in[0], type))
  WIS_CASE(isa::ShlOp, shift(Instruction::Shl))
  WIS_CASE(isa::ShrOp,
           shift(self.getSign() == isa::Sign::Signed ? Instruction::AShr
                                                     : Instruction::LShr))
  WIS_CASE(isa::DivOp, divide(self.getSign(), /*remainder=*/false))
  WIS_CASE(isa::RemOp, divide(self.getSign(), /*remainder=*/true))
  WIS_CASE(isa::MulHighOp, multiplyHigh(self.getSign()))
  WIS_CASE(isa::PopcountOp, intrinsic(Intrinsic::ctpop))
  WIS_CASE(isa::ClzOp,
           b.CreateIntrinsic(Intrinsic::ctlz, type, {in[0], b.getFalse()}))
  WIS_CASE(isa::BitReverseOp, intrinsic(Intrinsic::bitreverse))
  WIS_CASE(isa::BitcastOp, b.CreateBitCast(in[0], type))
  WIS_CASE(isa::PackOp, pack())
  WIS_CASE(isa::FAddOp, b.CreateFAdd(in[0], in[1]))
  WIS_CASE(isa::FSubOp, b.CreateFSub(in[0], in[1]))
  WIS_CASE(isa::FMulOp, b.CreateFMul(in[0], in[1]))
  WIS_CASE(isa::FDivOp, b.CreateFDiv(in[0], in[1]))
  WIS_CASE(isa::FmaOp, intrinsic(Intrinsic::fma))
  WIS_CASE(isa::FSqrtOp, intrinsic(Intrinsic::sqrt))
  WIS_CASE(isa::FNegOp, b.CreateFNeg(in[0]))
  WIS_CASE(isa::FAbsOp, intrinsic(Intrinsic::fabs))
  WIS_CASE(isa::FRoundOp,
           intrinsic(roundings[to_underlying(self.getRounding())]))
  WIS_CASE(isa::FCmpOp,
           b.CreateFCmp(floatRelations[to_underlying(self.getRelation())],
                        in[0], in[1]))
  WIS_CASE(isa::FConvertOp, b.CreateFPCast(in[0], type))
  WIS_CASE(isa::FloatToIntOp, floatToInt(self.getSign()))
  WIS_CASE(isa::IntToFloatOp, self.getSign() == isa::Sign::Signed
                                  ? b.CreateSIToFP(in[0], type)
                                  : b.CreateUIToFP(in[0], type))
#undef WIS_CASE
  return nullptr;
}

static Values unpack(IRBuilder<> &b, isa::UnpackOp op, Value *whole) {
  mlir::Type part = op->getResult(0).getType();
  Value *parts = b.CreateBitCast(
      whole, FixedVectorType::get(b.getIntNTy(isa::bitWidth(part)),
                                  op->getNumResults()));
  Values results;
  for (unsigned index : seq(op->getNumResults()))
    results.push_back(b.CreateBitCast(b.CreateExtractElement(parts, index),
                                      convertType(part, b.getContext())));
  return results;
}

std::optional<Values> lowerArithmetic(IRBuilder<> &builder, mlir::Operation *op,
                                      Operands operands) {
  if (auto split = dyn_cast<isa::UnpackOp>(op))
    return unpack(builder, split, operands[0]);
  if (op->getNumResults() == 1)
    if (Value *result = Arithmetic(builder, op, operands).lower())
      return Values{result};
  return std::nullopt;
}

} // namespace wis::jit
