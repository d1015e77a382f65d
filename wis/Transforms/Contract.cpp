// Decides which products and sums are fused.

#include "wis/Transforms/Emitter.h"
#include "wis/Transforms/Passes.h"

using namespace mlir;
using namespace wis::isa;

static FloatFlags flagsOf(Operation *op) {
  return op->getAttrOfType<FloatFlagsAttr>("flags").getValue();
}

/// Whether `user` is a sum that may take in `product`.
static bool canFuse(FMulOp product, Operation *user) {
  return llvm::isa<FAddOp, FSubOp>(user) &&
         user->getOperand(0) != user->getOperand(1) &&
         bitEnumContainsAny(product.getFlags(), FloatFlags::Contract) &&
         (flagsOf(user) & ~FloatFlags::Sat) == product.getFlags() &&
         user->getAttr("rounding") == product.getRoundingAttr();
}

static void fuse(Operation *sum, unsigned side) {
  Emitter e(sum);
  auto product = sum->getOperand(side).getDefiningOp<FMulOp>();
  Value factor = product.getLhs(), addend = sum->getOperand(1 - side);
  if (llvm::isa<FSubOp>(sum)) {
    Value &subtracted = side == 0 ? addend : factor;
    subtracted = e.make<FNegOp>(subtracted, FloatFlags::None);
  }
  sum->replaceAllUsesWith(
      e.create<FmaOp>(factor, product.getRhs(), addend, product.getRounding(),
                      flagsOf(sum) & ~FloatFlags::Contract));
  sum->erase();
  if (product.use_empty())
    product.erase();
}

void wis::contractFloats(ModuleOp module) {
  DenseSet<Value> fusable;
  module.walk([&](FMulOp product) {
    if (llvm::all_of(product->getUsers(),
                     [&](Operation *user) { return canFuse(product, user); }))
      fusable.insert(product);
  });
  SmallVector<std::pair<Operation *, unsigned>> sums;
  module.walk([&](Operation *op) {
    const auto operands = op->getOpOperands();
    auto *found = llvm::find_if(operands, [&](OpOperand &operand) {
      return fusable.contains(operand.get());
    });
    if (found != operands.end())
      sums.emplace_back(op, found->getOperandNumber());
  });
  for (auto [sum, side] : sums)
    fuse(sum, side);
  module.walk([](Operation *op) {
    if (llvm::isa<FAddOp, FSubOp, FMulOp>(op))
      op->setAttr("flags",
                  FloatFlagsAttr::get(op->getContext(),
                                      flagsOf(op) & ~FloatFlags::Contract));
  });
}
