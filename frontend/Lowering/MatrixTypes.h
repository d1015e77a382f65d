// The shapes and element types of matrix instructions, and their registers.

#ifndef WIS_FRONTEND_LOWERING_MATRIXTYPES_H
#define WIS_FRONTEND_LOWERING_MATRIXTYPES_H

#include "frontend/Lowering/Instruction.h"

namespace wis::frontend {

struct Shape {
  unsigned m = 0, n = 0, k = 0;
};

inline Shape shapeOf(Instruction &in) {
  Shape shape;
  for (llvm::StringRef text : in.mnemonic.modifiers)
    if (text.consume_front(".m") && !text.consumeInteger(10, shape.m) &&
        text.consume_front("n") && !text.consumeInteger(10, shape.n) &&
        text.consume_front("k") && !text.consumeInteger(10, shape.k))
      break;
  return shape;
}

/// One for each type in the mnemonic.
inline llvm::SmallVector<isa::Element, 4> elementsOf(Instruction &in) {
  llvm::SmallVector<isa::Element, 4> elements;
  for (llvm::StringRef modifier : in.mnemonic.modifiers)
    if (std::optional<isa::Element> element =
            isa::symbolizeElement(modifier.substr(1)))
      elements.push_back(*element);
  return elements;
}

inline PtxType registerType(isa::Element element) {
  return element == isa::Element::F64   ? types::f64
         : element == isa::Element::F32 ? types::f32
                                        : types::b32;
}

/// How many registers of each lane hold a matrix of `size` elements.
inline unsigned registerCount(unsigned size, isa::Element element) {
  return size / 32 * isa::bitWidth(element) / registerType(element).bits;
}

} // namespace wis::frontend

#endif // WIS_FRONTEND_LOWERING_MATRIXTYPES_H
