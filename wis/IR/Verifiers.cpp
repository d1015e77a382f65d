// The rules that the op definitions cannot state.

#include "wis/IR/Verifiers.h"

#include "wis/ABI/KernelABI.h"
#include "wis/IR/Opcodes.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace wis::isa {

/// Keeps sums of offsets and sizes far from overflow.
constexpr uint64_t maxSegmentBytes = uint64_t{1} << 40;
constexpr uint32_t maxAlignment = 1 << 16;

template <typename Enum>
static LogicalResult verifyOneOf(Operation *op, Enum value,
                                 std::initializer_list<Enum> allowed) {
  if (llvm::is_contained(allowed, value))
    return success();
  return op->emitOpError("does not take '") << stringifyEnum(value) << "'";
}

static LogicalResult require(Operation *op, bool condition,
                             const char *message) {
  return condition ? success() : op->emitOpError(message);
}

//===----------------------------------------------------------------------===//
// Integers and floats
//===----------------------------------------------------------------------===//

LogicalResult BitcastOp::verify() {
  return require(*this, bitWidth(getValue().getType()) == bitWidth(getType()),
                 "changes the width");
}

static LogicalResult verifyParts(Operation *op, TypeRange parts, Type whole) {
  return require(op,
                 parts.size() > 1 && llvm::all_equal(parts) &&
                     parts.size() * bitWidth(parts[0]) == bitWidth(whole),
                 "needs two or more parts of one type that fill the whole");
}

LogicalResult PackOp::verify() {
  return verifyParts(*this, getOperandTypes(), getType());
}

LogicalResult UnpackOp::verify() {
  return verifyParts(*this, getResultTypes(), getValue().getType());
}

static LogicalResult verifyApproximation(ApproxOp op) {
  using enum Approximation;
  unsigned width = bitWidth(getElementTypeOrSelf(op.getType()));
  if (width == 32 ||
      (width == 64 ? llvm::is_contained({Rcp, Rsqrt}, op.getFunction())
                   : llvm::is_contained({Exp2, Tanh}, op.getFunction())))
    return success();
  return op.emitOpError("has no '")
         << stringifyEnum(op.getFunction()) << "' for " << op.getType();
}

LogicalResult verifyFloatOp(Operation *op, FloatFlags allowed) {
  FloatFlags extra =
      cast<FloatFlagsAttr>(*op->getInherentAttr("flags")).getValue() & ~allowed;
  if (extra != FloatFlags::None)
    return op->emitOpError("does not take '") << stringifyEnum(extra) << "'";
  using enum Rounding;
  if (auto tf32 = dyn_cast<ToTf32Op>(op))
    return verifyOneOf(op, tf32.getRounding(), {Even, Zero, Away});
  if (auto rounding = op->getInherentAttr("rounding"))
    return verifyOneOf(op, cast<RoundingAttr>(*rounding).getValue(),
                       {Even, Zero, Down, Up});
  if (auto format = op->getInherentAttr("format"))
    return verifyOneOf(op, cast<ElementAttr>(*format).getValue(),
                       {Element::E4M3, Element::E5M2});
  if (auto approx = dyn_cast<ApproxOp>(op))
    return verifyApproximation(approx);
  return success();
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

static LogicalResult verifyAlignment(Operation *op, uint32_t alignment) {
  return require(op,
                 llvm::isPowerOf2_32(alignment) && alignment <= maxAlignment,
                 "needs an alignment that is a power of two up to 65536");
}

LogicalResult VariableOp::verify() {
  if (failed(verifyOneOf(*this, getSpace(),
                         {Space::Global, Space::Const, Space::Shared})) ||
      failed(verifyAlignment(*this, getAlignment())))
    return failure();
  if (getSize() > maxSegmentBytes || getOffset().value_or(0) > maxSegmentBytes)
    return emitOpError("has a size or offset above 2^40");
  if (getDynamic() && (getSpace() != Space::Shared || getSize() != 0))
    return emitOpError("is dynamic, so it must be shared and of size zero");
  if (getSpace() == Space::Shared)
    return require(*this,
                   !getOffset() && !getInitialiser() && !getRelocations() &&
                       !getManaged(),
                   "is shared, so it has no place or contents in the module");
  if (!getOffset() || *getOffset() % getAlignment() != 0)
    return emitOpError("needs an aligned offset");
  size_t initialised = getInitialiser().value_or("").size();
  if (initialised > getSize())
    return emitOpError("is smaller than its initialiser");
  for (uint64_t offset : getRelocations().value_or(ArrayRef<int64_t>()))
    if (offset > initialised || initialised - offset < sizeof(uint64_t))
      return emitOpError("has a relocation outside its initialiser");
  return success();
}

static LogicalResult verifyAddress(Operation *op, Space space, Value address) {
  if (bitWidth(address.getType()) == addressWidth(space))
    return success();
  return op->emitOpError("needs an i") << addressWidth(space) << " for a "
                                       << stringifyEnum(space) << " address";
}

LogicalResult AddressOfOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto variable =
      symbols.lookupNearestSymbolFrom<VariableOp>(*this, getVariableAttr());
  if (!variable)
    return emitOpError("names no variable: ") << getVariableAttr();
  return verifyAddress(*this, variable.getSpace(), getResult());
}

LogicalResult LocalOp::verify() {
  if (!(*this)->getBlock()->isEntryBlock())
    return emitOpError("must be in the first block");
  return verifyAlignment(*this, getAlignment());
}

LogicalResult AllocaOp::verify() {
  return verifyAlignment(*this, getAlignment());
}

static LogicalResult verifyWindow(Operation *op, Space space) {
  return verifyOneOf(op, space, {Space::Shared, Space::Local, Space::Param});
}

LogicalResult ToGenericOp::verify() { return verifyWindow(*this, getSpace()); }

LogicalResult FromGenericOp::verify() {
  return verifyWindow(*this, getSpace());
}

LogicalResult InSpaceOp::verify() {
  return getSpace() == Space::Global ? success()
                                     : verifyWindow(*this, getSpace());
}

static LogicalResult verifyValues(Operation *op, TypeRange types) {
  return require(op,
                 llvm::is_contained({1U, 2U, 4U, 8U}, types.size()) &&
                     llvm::all_equal(types) &&
                     types.size() * bitWidth(types[0]) <= 256,
                 "needs 1, 2, 4 or 8 values of one type, 32 bytes at most");
}

LogicalResult LoadOp::verify() {
  using enum Order;
  return failure(
      failed(verifyAddress(*this, getSpace(), getAddress())) ||
      failed(verifyValues(*this, getResultTypes())) ||
      failed(verifyOneOf(*this, getOrder(),
                         {Weak, Invariant, Volatile, Relaxed, Acquire})));
}

LogicalResult StoreOp::verify() {
  using enum Order;
  using enum Space;
  return failure(failed(verifyOneOf(*this, getSpace(),
                                    {Generic, Global, Shared, Local, Raw})) ||
                 failed(verifyAddress(*this, getSpace(), getAddress())) ||
                 failed(verifyValues(*this, getValues().getTypes())) ||
                 failed(verifyOneOf(*this, getOrder(),
                                    {Weak, Volatile, Relaxed, Release})));
}

static LogicalResult verifyAtomic(Operation *op, Space space, Order order,
                                  bool takesType) {
  using enum Order;
  using enum Space;
  if (!takesType)
    return op->emitOpError("cannot do that on ") << op->getResult(0).getType();
  return failure(
      failed(verifyOneOf(op, space, {Generic, Global, Shared, Raw})) ||
      failed(verifyAddress(op, space, op->getOperand(0))) ||
      failed(
          verifyOneOf(op, order, {Relaxed, Acquire, Release, AcqRel, SeqCst})));
}

LogicalResult AtomicOp::verify() {
  Type type = getType();
  bool takesType =
      getCombiner() >= Combiner::FAdd
          ? isFloatLike(type)
          : type.isInteger(32) || type.isInteger(64) ||
                (type.isInteger(128) && getCombiner() == Combiner::Exchange);
  return verifyAtomic(*this, getSpace(), getOrder(), takesType);
}

LogicalResult CompareSwapOp::verify() {
  return verifyAtomic(*this, getSpace(), getOrder(), bitWidth(getType()) > 8);
}

LogicalResult FenceOp::verify() {
  using enum Order;
  return verifyOneOf(*this, getOrder(), {Acquire, Release, AcqRel, SeqCst});
}

LogicalResult AsyncCopyOp::verify() {
  return require(*this, llvm::is_contained({4U, 8U, 16U}, getSize()),
                 "copies 4, 8 or 16 bytes");
}

LogicalResult BulkCopyOp::verify() {
  for (auto [space, address] : {std::pair(getTargetSpace(), getTarget()),
                                std::pair(getSourceSpace(), getSource())})
    if (failed(verifyOneOf(*this, space, {Space::Global, Space::Shared})) ||
        failed(verifyAddress(*this, space, address)))
      return failure();
  return success();
}

//===----------------------------------------------------------------------===//
// Subgroups and matrices
//===----------------------------------------------------------------------===//

LogicalResult ReduceOp::verify() {
  using enum Combiner;
  return verifyOneOf(*this, getCombiner(),
                     {Add, And, Or, Xor, MinS, MaxS, MinU, MaxU});
}

static LogicalResult verifyTiles(Operation *op, size_t count) {
  return require(op, llvm::is_contained({1U, 2U, 4U}, count),
                 "needs 1, 2 or 4 tiles");
}

LogicalResult MatrixLoadOp::verify() {
  return verifyTiles(*this, getTiles().size());
}

LogicalResult MatrixStoreOp::verify() {
  return verifyTiles(*this, getTiles().size());
}

template <typename Op>
static bool isMmaForm(Op op, unsigned m) {
  using enum Element;
  struct Form {
    /// A and B each have one of these types.
    Element input, otherInput;
    Element accumulator;
    unsigned m, leastK, mostK;
  };
  static constexpr Form forms[] = {
      {F16, F16, F16, 16, 8, 16},    {F16, F16, F32, 16, 8, 16},
      {BF16, BF16, F32, 16, 8, 16},  {TF32, TF32, F32, 16, 4, 8},
      {F64, F64, F64, 8, 4, 4},      {F64, F64, F64, 16, 4, 16},
      {E4M3, E5M2, F16, 16, 16, 32}, {E4M3, E5M2, F32, 16, 16, 32},
      {S8, U8, S32, 8, 16, 16},      {S8, U8, S32, 16, 16, 32},
      {S4, U4, S32, 8, 32, 32},      {S4, U4, S32, 16, 32, 64}};
  return llvm::isPowerOf2_32(op.getK()) &&
         (!op.getSaturate() || op.getCType() == S32) &&
         llvm::any_of(forms, [&](const Form &form) {
           std::array inputs = {form.input, form.otherInput};
           return llvm::is_contained(inputs, op.getAType()) &&
                  llvm::is_contained(inputs, op.getBType()) &&
                  op.getCType() == form.accumulator && m == form.m &&
                  op.getK() >= form.leastK && op.getK() <= form.mostK;
         });
}

LogicalResult MmaOp::verify() {
  if (!isMmaForm(*this, getM()))
    return emitOpError("has no form with that shape and those types");
  Builder builder(getContext());
  auto append = [&](SmallVector<Type> &types, unsigned elements, Element type) {
    Type held = type == Element::F64   ? builder.getF64Type()
                : type == Element::F32 ? builder.getF32Type()
                                       : Type(builder.getI32Type());
    types.append(elements / 32 * bitWidth(type) / bitWidth(held), held);
  };
  SmallVector<Type> operands, results;
  append(operands, getM() * getK(), getAType());
  append(operands, getK() * 8, getBType());
  append(operands, getM() * 8, getCType());
  append(results, getM() * 8, getCType());
  if (llvm::equal(operands, getOperandTypes()) &&
      llvm::equal(results, getResultTypes()))
    return success();
  return emitOpError("needs the type ")
         << builder.getFunctionType(operands, results);
}

LogicalResult GroupMmaOp::verify() {
  unsigned width = bitWidth(getAType());
  if (!isMmaForm(*this, 16) || width < 8 || width > 32)
    return emitOpError("has no form with those types");
  size_t count = getNumResults();
  bool inF32 = getCType() == Element::F32;
  if (count == 0 || count % getRegistersPerTile() != 0 ||
      count > 32 * getRegistersPerTile() || getRegisters().size() <= count ||
      !llvm::equal(getC().getTypes(), getResultTypes()) ||
      !llvm::all_equal(getResultTypes()) || getType(0).isF32() != inF32)
    return emitOpError("needs registers of C and D for 8 to 256 columns");
  bool described = getA().size() == 1;
  if ((!described && getA().size() != 4) ||
      !llvm::all_equal(getA().getTypes()) ||
      !getA()[0].getType().isInteger(described ? 64 : 32))
    return emitOpError("needs a descriptor or four registers of A");
  if (getNegated() && getCType() == Element::S32)
    return emitOpError("cannot negate integers");
  return require(*this,
                 (width == 16 || (!getATransposed() && !getBTransposed())) &&
                     (described || !getATransposed()),
                 "can transpose only 16-bit elements in shared memory");
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

static LogicalResult verifyTypes(Operation *op, TypeRange types) {
  for (Type type : types)
    if (!isValue(type))
      return op->emitOpError("uses a type that is no part of WIS: ") << type;
  return success();
}

/// Upstream's verifiers trust the counts that their builders write, and a blob
/// may hold any.
static LogicalResult verifySwitch(cf::SwitchOp op) {
  const auto &properties = op.getProperties();
  if (properties.operandSegmentSizes[0] != 1 ||
      !properties.case_operand_segments ||
      properties.case_operand_segments.size() + 1 != op->getNumSuccessors())
    return op.emitOpError("has the wrong number of operands");
  llvm::SmallDenseSet<APInt> seen;
  if (properties.case_values)
    for (const APInt &value : properties.case_values)
      if (!seen.insert(value).second)
        return op.emitOpError("has a case twice");
  return require(op, seen.size() + 1 == op->getNumSuccessors(),
                 "needs a value for each case");
}

/// Upstream's ops can say more than WIS allows. They are not yet verified.
static LogicalResult verifyMember(Operation *op) {
  if (!opcodeOf(op->getName()))
    return op->emitOpError("is no part of WIS");
  auto overflow = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op);
  if (overflow && (overflow.hasNoSignedWrap() || overflow.hasNoUnsignedWrap()))
    return op->emitOpError("must wrap on overflow");
  if (mlir::isa<arith::ConstantOp>(op) &&
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<VectorType>))
    return op->emitOpError("must be a scalar");
  if (auto choice = dyn_cast<cf::SwitchOp>(op))
    return verifySwitch(choice);
  auto branch = dyn_cast<cf::CondBranchOp>(op);
  if (branch && branch.getProperties().operandSegmentSizes[0] != 1)
    return op->emitOpError("has the wrong number of operands");
  return verifyTypes(op, op->getResultTypes());
}

static LogicalResult verifyKernel(FuncOp op) {
  if (op.getNumArguments() || op.getNumResults() || op.getIndex())
    return op.emitOpError("is a kernel, so it has no arguments, results or "
                          "index");
  ArrayRef<int32_t> params = op.getParams().value_or(ArrayRef<int32_t>());
  int64_t end = 0;
  for (; !params.empty(); params = params.drop_front(2)) {
    if (params.size() < 2 || params[0] < end || params[1] < 0)
      return op.emitOpError("needs an offset and a size for each parameter, "
                            "in rising order");
    end = int64_t{params[0]} + params[1];
  }
  if (end > abi::maxParamBytes)
    return op.emitOpError("has more than ")
           << abi::maxParamBytes << " bytes of parameters";
  std::optional<ArrayRef<int32_t>> block = op.getRequiredBlock();
  auto isDimension = [](uint32_t size) {
    return size > 0 && size <= abi::maxThreadsPerBlock;
  };
  return require(
      op, !block || (block->size() == 3 && llvm::all_of(*block, isDimension)),
      "needs a required block of three sizes from 1 to 1024");
}

LogicalResult FuncOp::verify() {
  if (getArgAttrs() || getResAttrs())
    return emitOpError("has attributes on arguments or results");
  if (failed(verifyTypes(*this, getResultTypes())))
    return failure();
  for (Block &block : getBody()) {
    if (failed(verifyTypes(*this, block.getArgumentTypes())))
      return failure();
    for (Operation &op : block)
      if (failed(verifyMember(&op)))
        return failure();
  }
  if (getKernel())
    return verifyKernel(*this);
  if (getParams() || getMaxThreads() || getRequiredBlock() || getMinBlocks() ||
      getMaxRegisters())
    return emitOpError("has attributes that only a kernel may have");
  return require(*this, getIndex() != 0U, "has the index of the null pointer");
}

LogicalResult ReturnOp::verify() {
  return require(*this,
                 llvm::equal(getOperandTypes(), getParentOp().getResultTypes()),
                 "does not match the function's results");
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto callee = symbols.lookupNearestSymbolFrom<FuncOp>(*this, getCalleeAttr());
  if (!callee || callee.getKernel())
    return emitOpError("names no function: ") << getCalleeAttr();
  return require(*this,
                 llvm::equal(getOperandTypes(), callee.getArgumentTypes()) &&
                     llvm::equal(getResultTypes(), callee.getResultTypes()),
                 "does not match the function's type");
}

LogicalResult HeaderOp::verify() {
  unsigned bytes = bitWidth(getType()) / 8;
  return require(*this,
                 getOffset() % bytes == 0 &&
                     getOffset() < sizeof(abi::LaunchHeader),
                 "is outside the header or misaligned");
}

LogicalResult SegmentOp::verify() {
  return verifyOneOf(*this, getSpace(), {Space::Shared, Space::Local});
}

} // namespace wis::isa
