// The code that TableGen makes from the op definitions. It is slow to compile,
// so nothing that changes often is here.

#include "wis/IR/Ops.h"
#include "wis/IR/Verifiers.h"

#include "mlir/IR/OpImplementation.h"

using namespace mlir;
using namespace wis::isa;

/// An enumerator as an optional keyword. Without one, the op's default holds.
template <typename Attr>
static ParseResult parseKeyword(OpAsmParser &parser, Attr &attr) {
  using Enum = decltype(attr.getValue());
  for (uint32_t i = 0; !stringifyEnum(Enum(i)).empty() && !attr; ++i)
    if (succeeded(parser.parseOptionalKeyword(stringifyEnum(Enum(i)))))
      attr = Attr::get(parser.getContext(), Enum(i));
  return success();
}

template <typename Attr>
static void printKeyword(OpAsmPrinter &printer, Operation *op, Attr attr) {
  if (attr.getInt() != 0)
    printer << ' ' << stringifyEnum(attr.getValue());
}

/// The default of atomics is not the first order.
static void printKeyword(OpAsmPrinter &printer, Operation *op, OrderAttr attr) {
  if (attr.getValue() != Order::Weak || isa<AtomicOp, CompareSwapOp>(op))
    printer << ' ' << stringifyEnum(attr.getValue());
}

static ParseResult parseFlags(OpAsmParser &parser, FloatFlagsAttr &attr) {
  FloatFlags flags = FloatFlags::None;
  StringRef word;
  while (succeeded(parser.parseOptionalKeyword(&word))) {
    std::optional<FloatFlags> flag = symbolizeFloatFlags(word);
    if (!flag)
      return parser.emitError(parser.getNameLoc(), "unknown flag '")
             << word << "'";
    flags = flags | *flag;
  }
  attr = FloatFlagsAttr::get(parser.getContext(), flags);
  return success();
}

static void printFlags(OpAsmPrinter &printer, Operation *,
                       FloatFlagsAttr attr) {
  for (auto rest = static_cast<uint32_t>(attr.getValue()); rest;
       rest &= rest - 1)
    printer << ' ' << stringifyEnum(FloatFlags(rest & -rest));
}

void WISDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "wis/IR/Ops.cpp.inc"
      >();
}

#include "wis/IR/Dialect.cpp.inc"
#include "wis/IR/Enums.cpp.inc"
#include "wis/IR/Interfaces.cpp.inc"

#define GET_OP_CLASSES
#include "wis/IR/Ops.cpp.inc"
