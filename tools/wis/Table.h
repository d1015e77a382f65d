// What a command lists, printed for people or as JSON.

#ifndef WIS_TOOLS_WIS_TABLE_H
#define WIS_TOOLS_WIS_TABLE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/JSON.h"

namespace wis::cli {

/// Prints `rows`, which are objects, as a JSON array or else as a table of the
/// given keys. A key that ends in "Bytes" is shown as a size, without the word.
void printTable(llvm::ArrayRef<llvm::StringRef> columns, llvm::json::Array rows,
                bool json);

} // namespace wis::cli

#endif // WIS_TOOLS_WIS_TABLE_H
