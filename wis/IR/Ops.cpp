// Queries on types and ops, the folders, and the syntax of functions.

#include "wis/IR/Ops.h"

#include "mlir/Interfaces/FunctionImplementation.h"

using namespace mlir;

namespace wis::isa {

bool isInteger(Type type) {
  auto integer = dyn_cast<IntegerType>(type);
  return integer && integer.isSignless() && integer.getWidth() >= 8 &&
         integer.getWidth() <= 128 && llvm::isPowerOf2_32(integer.getWidth());
}

bool isFloat(Type type) {
  return mlir::isa<Float32Type, Float64Type, Float16Type, BFloat16Type>(type);
}

bool isFloatLike(Type type) {
  auto pair = dyn_cast<VectorType>(type);
  if (!pair)
    return isFloat(type);
  return pair.getRank() == 1 && pair.getDimSize(0) == 2 && !pair.isScalable() &&
         mlir::isa<Float16Type, BFloat16Type>(pair.getElementType());
}

bool isData(Type type) { return isInteger(type) || isFloatLike(type); }

bool isValue(Type type) { return isData(type) || type.isSignlessInteger(1); }

unsigned bitWidth(Type type) {
  return mlir::isa<VectorType>(type) ? 32 : type.getIntOrFloatBitWidth();
}

unsigned bitWidth(Element element) {
  switch (element) {
  case Element::S4:
  case Element::U4:
    return 4;
  case Element::E4M3:
  case Element::E5M2:
  case Element::S8:
  case Element::U8:
    return 8;
  case Element::F16:
  case Element::BF16:
    return 16;
  case Element::TF32:
  case Element::F32:
  case Element::S32:
    return 32;
  case Element::F64:
    return 64;
  }
  llvm_unreachable("unknown element");
}

unsigned addressWidth(Space space) {
  return llvm::is_contained({Space::Shared, Space::Local, Space::Param}, space)
             ? 32
             : 64;
}

static unsigned bytesOf(TypeRange types) {
  return types.size() * bitWidth(types.front()) / 8;
}

unsigned LoadOp::getAccessBytes() { return bytesOf(getResultTypes()); }
unsigned StoreOp::getAccessBytes() { return bytesOf(getValues().getTypes()); }
unsigned AtomicOp::getAccessBytes() { return bitWidth(getType()) / 8; }
unsigned CompareSwapOp::getAccessBytes() { return bitWidth(getType()) / 8; }

/// The registers that each lane needs for its share of a matrix.
static unsigned registerCount(unsigned elements, Element type) {
  return elements / 32 * bitWidth(type) / std::max(32U, bitWidth(type));
}

OperandRange MmaOp::getA() {
  return getRegisters().take_front(registerCount(getM() * getK(), getAType()));
}

OperandRange MmaOp::getB() {
  return getRegisters()
      .drop_front(getA().size())
      .take_front(registerCount(getK() * 8, getBType()));
}

OperandRange MmaOp::getC() {
  return getRegisters().drop_front(getA().size() + getB().size());
}

FunctionType CallIndirectOp::getCalleeType() {
  return FunctionType::get(getContext(), getArgs().getTypes(),
                           getResultTypes());
}

OpFoldResult BitcastOp::fold(FoldAdaptor) {
  if (getValue().getType() == getType())
    return getValue();
  auto inner = getValue().getDefiningOp<BitcastOp>();
  if (inner && inner.getValue().getType() == getType())
    return inner.getValue();
  return {};
}

LogicalResult UnpackOp::fold(FoldAdaptor,
                             SmallVectorImpl<OpFoldResult> &results) {
  auto pack = getValue().getDefiningOp<PackOp>();
  if (!pack || !llvm::equal(pack.getOperandTypes(), getResultTypes()))
    return failure();
  llvm::append_range(results, pack.getParts());
  return success();
}

void FuncOp::build(OpBuilder &builder, OperationState &state, StringRef name,
                   FunctionType type) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.sym_name = builder.getStringAttr(name);
  properties.function_type = TypeAttr::get(type);
  Block &entry = state.addRegion()->emplaceBlock();
  for (Type input : type.getInputs())
    entry.addArgument(input, state.location);
}

void ReturnOp::build(OpBuilder &, OperationState &) {}

uint32_t FuncOp::getParamBytes() {
  ArrayRef<int32_t> params = getParams().value_or(ArrayRef<int32_t>());
  return params.empty() ? 0 : params.end()[-2] + params.back();
}

ParseResult FuncOp::parse(OpAsmParser &parser, OperationState &result) {
  if (succeeded(parser.parseOptionalKeyword("kernel")))
    result.addAttribute(getKernelAttrName(result.name),
                        parser.getBuilder().getUnitAttr());
  auto buildType = [](Builder &builder, ArrayRef<Type> inputs,
                      ArrayRef<Type> results,
                      function_interface_impl::VariadicFlag, std::string &) {
    return builder.getFunctionType(inputs, results);
  };
  return function_interface_impl::parseFunctionOp(
      parser, result, /*allowVariadic=*/false,
      getFunctionTypeAttrName(result.name), buildType,
      getArgAttrsAttrName(result.name), getResAttrsAttrName(result.name));
}

void FuncOp::print(OpAsmPrinter &printer) {
  printer << (getKernel() ? " kernel " : " ");
  printer.printSymbolName(getSymName());
  function_interface_impl::printFunctionSignature(
      printer, *this, getArgumentTypes(), /*isVariadic=*/false,
      getResultTypes());
  function_interface_impl::printFunctionAttributes(
      printer, *this, {getFunctionTypeAttrName(), getKernelAttrName()});
  printer << ' ';
  printer.printRegion(getBody(), /*printEntryBlockArgs=*/false);
}

} // namespace wis::isa
