#include "wis/Blob/Format.h"

#include "wis/Blob/Program.h"

using namespace mlir;

namespace wis {

blob::TypeTable blob::typeTable(MLIRContext *context) {
  Builder builder(context);
  return {builder.getI1Type(),
          builder.getI8Type(),
          builder.getI16Type(),
          builder.getI32Type(),
          builder.getI64Type(),
          builder.getIntegerType(128),
          builder.getF16Type(),
          builder.getBF16Type(),
          builder.getF32Type(),
          builder.getF64Type(),
          VectorType::get(2, builder.getF16Type()),
          VectorType::get(2, builder.getBF16Type())};
}

bool blob::usesRawSpace(Operation *op) {
  auto access = dyn_cast<isa::AccessOp>(op);
  auto space = access ? op->getAttrOfType<isa::SpaceAttr>("space") : nullptr;
  return space && space.getValue() == isa::Space::Raw;
}

bool isBlob(StringRef bytes) { return bytes.starts_with(blob::magic); }

size_t declaredBlobSize(const char *start) {
  if (std::strncmp(start, blob::magic.data(), blob::magic.size()) != 0)
    return 0;
  // A wild size would send the caller far past the end. With the header alone,
  // the decoder can still say what is wrong.
  uint64_t size = reinterpret_cast<const blob::Header *>(start)->size;
  return size < sizeof(blob::Header) || size > blob::maxBytes
             ? sizeof(blob::Header)
             : size;
}

} // namespace wis
