// A module of kernels as the client sees it, whatever it was read from. This
// header is free of MLIR, so that the runtime can include it.

#ifndef WIS_BLOB_PROGRAM_H
#define WIS_BLOB_PROGRAM_H

#include "wis/ABI/KernelABI.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <string>
#include <vector>

namespace wis {

/// What a caller must know to launch a kernel.
struct KernelSignature {
  struct Param {
    uint32_t offset;
    uint32_t size;
  };
  std::vector<Param> params;
  uint32_t paramBytes = 0;
  /// The bound on a block's threads, or zero.
  uint32_t maxThreads = 0;
  /// The only block shape that is allowed, or zeros.
  abi::Dim3 requiredBlock = {};
  /// Whether the kernel can reach `printf` or `assert`.
  bool usesServices = false;
  /// What the source was written for (90 for sm_90), or zero.
  uint32_t sourceArchitecture = 0;
};

struct KernelBlob {
  KernelSignature signature;
  /// A whole blob that holds this kernel and only what it can reach. It is the
  /// same bytes for the same input, since it is the key of the code cache.
  std::string bytes;
};

/// The one segment that holds a module's global and constant variables. It is
/// zero wherever no initialiser says otherwise.
struct GlobalsLayout {
  struct Variable {
    std::string name;
    uint64_t offset = 0;
    uint64_t size = 0;
    bool constant = false;
    bool managed = false;
    /// The variable's first bytes.
    std::string initialiser;
    /// Offsets within the initialiser of 64-bit words to which the loader adds
    /// the address of the segment.
    std::vector<uint64_t> relocations;
  };
  std::vector<Variable> variables;
  uint64_t size = 0;
  uint64_t alignment = 1;
};

/// Its methods may be called from several threads at once.
class Program {
public:
  virtual ~Program() = default;

  virtual std::vector<std::string> kernelNames() const = 0;
  virtual bool hasKernel(llvm::StringRef name) const = 0;
  /// Does work in proportion to this kernel, not to the module.
  virtual llvm::Expected<KernelBlob> kernel(llvm::StringRef name) const = 0;
  virtual const GlobalsLayout &globals() const = 0;
};

/// Whether `bytes` start as a blob does.
bool isBlob(llvm::StringRef bytes);

/// The size that the blob at `start` declares, for interfaces that pass a
/// pointer alone. Zero if it is no blob; reads no further than a mismatch.
size_t declaredBlobSize(const char *start);

llvm::Expected<std::unique_ptr<Program>> openBlob(std::string bytes);

} // namespace wis

#endif // WIS_BLOB_PROGRAM_H
