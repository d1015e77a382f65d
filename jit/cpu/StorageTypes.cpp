#include "jit/cpu/StorageTypes.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;

namespace wis::jit::cpu {

void storeAsIntegers(Operation *module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](BFloat16Type type) -> Type {
    return IntegerType::get(type.getContext(), 16);
  });
  replacer.addReplacement([](VectorType pair) -> Type {
    return IntegerType::get(pair.getContext(), 32);
  });
  replacer.addReplacement([](FloatAttr constant) -> Attribute {
    if (!constant.getType().isBF16())
      return constant;
    return IntegerAttr::get(IntegerType::get(constant.getContext(), 16),
                            constant.getValue().bitcastToAPInt());
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

} // namespace wis::jit::cpu
