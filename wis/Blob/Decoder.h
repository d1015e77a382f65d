// Reads a blob, whole or in part. Its bytes may be anything.

#ifndef WIS_BLOB_DECODER_H
#define WIS_BLOB_DECODER_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include <capnp/common.h>
#include <kj/array.h>

namespace wis::blob {

/// A blob that is checked, unpacked and indexed. It keeps its own copy, and may
/// be used from several threads at once, each with its own context.
class Reader {
public:
  using Decoded = llvm::Expected<mlir::OwningOpRef<mlir::ModuleOp>>;

  static llvm::Expected<Reader> open(llvm::StringRef blob);

  llvm::ArrayRef<llvm::StringRef> kernels() const { return kernelNames; }
  bool hasKernel(llvm::StringRef name) const;

  Decoded decodeAll(mlir::MLIRContext &context) const;
  Decoded decodeVariables(mlir::MLIRContext &context) const;
  /// The kernel and the symbols that it can reach.
  Decoded decodeKernel(mlir::MLIRContext &context, llvm::StringRef name) const;

private:
  class Decoder;
  struct Entry {
    unsigned position;
    bool kernel;
  };

  void unpack(llvm::StringRef payload);
  void index();
  Decoded decode(mlir::MLIRContext &context,
                 llvm::ArrayRef<unsigned> roots) const;

  /// The segments point into it.
  kj::Array<capnp::word> words;
  std::vector<kj::ArrayPtr<const capnp::word>> segments;
  llvm::StringMap<Entry> symbols;
  std::vector<llvm::StringRef> kernelNames;
  std::vector<unsigned> variables;
  /// The functions whose address is taken.
  std::vector<unsigned> indexed;
};

} // namespace wis::blob

#endif // WIS_BLOB_DECODER_H
