// Folds a launch's block shape and integer arguments into its kernel.

#include "wis/IR/Ops.h"
#include "wis/Transforms/FencePlan.h"
#include "wis/Transforms/Passes.h"

using namespace mlir;

namespace wis {
namespace {

using Words = DenseMap<uint64_t, uint32_t>;

std::optional<uint64_t> valueAt(const Words &words, uint64_t offset,
                                unsigned bytes) {
  uint64_t value = 0;
  for (unsigned byte = 0; byte < bytes; ++byte) {
    uint64_t position = offset + byte;
    auto word = words.find(position - position % 4);
    if (word == words.end())
      return std::nullopt;
    value |= uint64_t{word->second >> 8 * (position % 4) & 0xff} << 8 * byte;
  }
  return value;
}

/// Bits that become a float are left alone: an operation that is folded away,
/// such as a product with one, would no longer make a NaN canonical.
void fold(Operation *op, Value value, uint64_t number) {
  OpBuilder builder(op);
  auto type = cast<IntegerType>(value.getType());
  Value constant = arith::ConstantOp::create(
      builder, op->getLoc(),
      builder.getIntegerAttr(type, APInt(type.getWidth(), number)));
  value.replaceUsesWithIf(constant, [](OpOperand &use) {
    return !llvm::isa<isa::BitcastOp>(use.getOwner());
  });
}

void foldLoad(isa::LoadOp load, const Words &words) {
  auto [base, start] = fence::splitAddress(load.getAddress());
  if (load.getSpace() != isa::Space::Param || base ||
      start > abi::maxParamBytes)
    return;
  for (auto [index, value] : llvm::enumerate(load.getValues())) {
    unsigned bytes = isa::bitWidth(value.getType()) / 8;
    if (!value.getType().isInteger() || bytes > 8)
      continue;
    if (auto number = valueAt(words, start + index * bytes, bytes))
      fold(load, value, *number);
  }
}

} // namespace

bool specialise(ModuleOp module, const abi::Specialisation &launch) {
  auto isApproximate = [](Operation *op) {
    return llvm::isa<isa::ApproxOp, isa::ApproxDivOp>(op)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  if (module.walk(isApproximate).wasInterrupted())
    return false;

  Words words;
  for (auto [offset, value] : launch.words)
    words[offset] = value;
  module.walk([&](isa::LoadOp load) { foldLoad(load, words); });
  module.walk([&](isa::SpecialOp special) {
    unsigned axis = llvm::to_underlying(special.getWhich()) -
                    llvm::to_underlying(isa::Special::BlockDimX);
    if (axis < 3)
      fold(special, special.getResult(), launch.block[axis]);
  });

  for (auto function : module.getOps<isa::FuncOp>()) {
    if (!function.getKernel())
      continue;
    function.removeMaxThreadsAttr();
    function.setRequiredBlock(llvm::to_vector_of<int32_t>(launch.block));
  }
  return true;
}

} // namespace wis
