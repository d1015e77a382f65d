// Turns WIS modules into blobs and back. Errors are returned, and nothing
// reaches the context's other diagnostic handlers.

#ifndef WIS_BLOB_CODEC_H
#define WIS_BLOB_CODEC_H

#include "wis/Blob/Program.h"

#include "mlir/IR/BuiltinOps.h"

namespace wis {

/// The blob of a whole module. The same module always gives the same bytes.
/// It refuses what a blob cannot hold, but leaves verifying to the decoder.
llvm::Expected<std::string> encodeModule(mlir::ModuleOp module);

/// The signature of one kernel of `module`, and a blob of what it can reach:
/// the functions that it calls, those with an index and the type of one of its
/// indirect calls, and their variables without initialisers.
llvm::Expected<KernelBlob> encodeKernel(mlir::ModuleOp module,
                                        llvm::StringRef name);

/// The segment that the global and const variables of `module` make up.
GlobalsLayout layOutGlobals(mlir::ModuleOp module);

/// Decodes and verifies a blob, whose bytes may be anything. With a `kernel`
/// name it decodes only what that kernel can reach. It loads the dialect.
llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>
decodeModule(llvm::StringRef blob, mlir::MLIRContext &context,
             llvm::StringRef kernel = {});

} // namespace wis

#endif // WIS_BLOB_CODEC_H
