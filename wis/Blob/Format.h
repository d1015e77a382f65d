// The parts of the stored format that the schema does not state.

#ifndef WIS_BLOB_FORMAT_H
#define WIS_BLOB_FORMAT_H

#include "wis/Blob/Blob.capnp.h"
#include "wis/IR/Ops.h"

#include "llvm/Support/Endian.h"

namespace wis::blob {

constexpr llvm::StringLiteral magic = "\x7FWIS";
constexpr uint32_t formatVersion = 1;

/// The most bytes that a blob may have, packed or not.
constexpr uint64_t maxBytes = uint64_t{1} << 30;

struct Header {
  std::array<char, 4> magic;
  llvm::support::ulittle32_t version;
  /// Of the whole blob.
  llvm::support::ulittle64_t size;
  /// XXH3 of what follows the header.
  llvm::support::ulittle64_t checksum;
};

/// The attributes that a blob can hold, numbered by position: only append.
constexpr llvm::StringLiteral attributeKeys[] = {"function_type",
                                                 "kernel",
                                                 "params",
                                                 "max_threads",
                                                 "required_block",
                                                 "min_blocks",
                                                 "max_registers",
                                                 "index",
                                                 "no_inline",
                                                 "space",
                                                 "size",
                                                 "alignment",
                                                 "offset",
                                                 "initialiser",
                                                 "relocations",
                                                 "managed",
                                                 "dynamic",
                                                 "variable",
                                                 "callee",
                                                 "predicate",
                                                 "operandSegmentSizes",
                                                 "case_values",
                                                 "case_operand_segments",
                                                 "sign",
                                                 "lhsSign",
                                                 "rhsSign",
                                                 "rounding",
                                                 "flags",
                                                 "relation",
                                                 "function",
                                                 "full",
                                                 "format",
                                                 "order",
                                                 "scope",
                                                 "cache",
                                                 "combiner",
                                                 "pending",
                                                 "which",
                                                 "aligned",
                                                 "tally",
                                                 "mode",
                                                 "question",
                                                 "transposed",
                                                 "m",
                                                 "k",
                                                 "aType",
                                                 "bType",
                                                 "cType",
                                                 "saturate",
                                                 "source_architecture",
                                                 "targetSpace",
                                                 "sourceSpace",
                                                 "drop",
                                                 "negated",
                                                 "a_transposed",
                                                 "b_transposed"};

/// The low two bits of an op's first number say how its location follows from
/// the one before.
enum class Move : unsigned { Same, NextLine, Lines, Anywhere };
constexpr unsigned moveBits = 2;

/// The types of WIS, in the order of the schema's enumeration.
using TypeTable = std::array<mlir::Type, 12>;
TypeTable typeTable(mlir::MLIRContext *context);

/// Whether an op that has a number is in a form that only the server may use.
bool usesRawSpace(mlir::Operation *op);

inline llvm::StringRef toString(capnp::Data::Reader data) {
  return {data.asChars().begin(), data.size()};
}

inline capnp::Data::Reader toData(llvm::StringRef text) {
  return {text.bytes_begin(), text.size()};
}

} // namespace wis::blob

#endif // WIS_BLOB_FORMAT_H
