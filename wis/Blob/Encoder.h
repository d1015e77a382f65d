// Writes chosen symbols of a module as a blob.

#ifndef WIS_BLOB_ENCODER_H
#define WIS_BLOB_ENCODER_H

#include "mlir/IR/Operation.h"
#include "llvm/Support/Error.h"

namespace wis::blob {

enum class Initialisers { Keep, Drop };

llvm::Expected<std::string> encode(mlir::MLIRContext &context,
                                   llvm::ArrayRef<mlir::Operation *> symbols,
                                   Initialisers initialisers);

} // namespace wis::blob

#endif // WIS_BLOB_ENCODER_H
