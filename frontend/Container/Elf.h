// Finds CUDA code in ELF files: host programs, libraries, objects and cubins.

#ifndef WIS_FRONTEND_CONTAINER_ELF_H
#define WIS_FRONTEND_CONTAINER_ELF_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace wis::frontend {

bool isElf(llvm::StringRef bytes);
bool isCubin(llvm::StringRef bytes);

/// The bytes that the tables of the cubin at `start` cover.
llvm::Expected<llvm::StringRef> cubinAt(const char *start);

/// The contents of the named section, or nothing if there is none.
llvm::Expected<llvm::StringRef> elfSection(llvm::StringRef file,
                                           llvm::StringRef name);

/// The PTX that `-lineinfo` leaves in a cubin, or nothing.
llvm::Expected<std::string> ptxOfCubin(llvm::StringRef cubin);

} // namespace wis::frontend

#endif // WIS_FRONTEND_CONTAINER_ELF_H
