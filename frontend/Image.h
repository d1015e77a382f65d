// Opens what CUDA programs hand to the driver. This header is free of MLIR.

#ifndef WIS_FRONTEND_IMAGE_H
#define WIS_FRONTEND_IMAGE_H

#include "wis/Blob/Program.h"

namespace wis::frontend {

/// The image holds machine code and no PTX.
class NoPtxError : public llvm::ErrorInfo<NoPtxError, llvm::StringError> {
public:
  using ErrorInfo::ErrorInfo;
  static char ID;
};

/// The bytes of the image at `start`, for interfaces that pass a pointer alone:
/// PTX text, a fatbin, nvcc's wrapper of one, a cubin or a WIS blob.
llvm::Expected<llvm::StringRef> imageAt(const void *start);

/// Indexes an image, and keeps its own copy of what it needs. Of a fatbin's PTX
/// entries it takes the newest that is not newer than `architecture` (90 for
/// sm_90), or else the oldest. `name` stands for the file in errors.
llvm::Expected<std::unique_ptr<Program>>
openImage(llvm::StringRef bytes, llvm::StringRef name, unsigned architecture);

/// The PTX text that openImage reads from an image that is not a WIS blob.
llvm::Expected<std::string>
extractPtx(llvm::StringRef bytes, llvm::StringRef name, unsigned architecture);

/// One blob of all that openImage would find. Any unsupported kernel fails it.
llvm::Expected<std::string> compileImage(llvm::StringRef bytes,
                                         llvm::StringRef name,
                                         unsigned architecture);

/// The images in a file: each fatbin of an executable, library or object, or
/// else the file itself.
llvm::Expected<std::vector<llvm::StringRef>> findImages(llvm::StringRef file);

} // namespace wis::frontend

#endif // WIS_FRONTEND_IMAGE_H
