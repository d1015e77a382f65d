#include "wis/IR/Text.h"

#include "wis/IR/Ops.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace wis::isa;

llvm::Error wis::captureDiagnostics(MLIRContext &context,
                                    function_ref<LogicalResult()> action) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  // Printing an op that failed to verify is slow, and not safe.
  bool printedOps = context.shouldPrintOpOnDiagnostic();
  context.printOpOnDiagnostic(false);
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (!text.empty())
      stream << '\n';
    if (auto at = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>()) {
      stream << at.getFilename().getValue() << ':' << at.getLine() << ':';
      if (at.getColumn())
        stream << at.getColumn() << ':';
      stream << ' ';
    }
    stream << diagnostic;
  });
  LogicalResult result = action();
  context.printOpOnDiagnostic(printedOps);
  return failed(result) ? llvm::createStringError(text)
                        : llvm::Error::success();
}

static LogicalResult verifyTopLevel(ModuleOp module) {
  llvm::DenseSet<uint64_t> indices;
  for (Operation &op : *module.getBody()) {
    if (!mlir::isa<FuncOp, VariableOp>(op))
      return op.emitOpError("is neither a function nor a variable");
    auto function = dyn_cast<FuncOp>(op);
    if (function && function.getIndex() &&
        !indices.insert(*function.getIndex()).second)
      return op.emitOpError("has the index of another function");
  }
  return success();
}

llvm::Error wis::verifyModule(ModuleOp module) {
  return captureDiagnostics(*module.getContext(), [&] {
    return success(succeeded(verify(module)) &&
                   succeeded(verifyTopLevel(module)));
  });
}

llvm::Expected<StringRef> wis::checkedText(StringRef text, StringRef name) {
  text.consume_front("\xEF\xBB\xBF");
  constexpr int limit = 64;
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (quoted) {
      i += c == '\\';
      quoted = c != '"';
    } else if (text.substr(i).starts_with("//")) {
      i = std::min(text.find('\n', i), text.size());
    } else if (text.substr(i).starts_with("->")) {
      ++i;
    } else {
      quoted = c == '"';
      depth += StringRef("([{<").contains(c);
      depth -= depth && StringRef(")]}>").contains(c);
    }
    if (depth > limit)
      return llvm::createStringError(
          name + ":" + Twine(text.take_front(i).count('\n') + 1) +
          ": brackets nest more than " + Twine(limit) + " deep");
  }
  return text;
}

llvm::Expected<OwningOpRef<ModuleOp>>
wis::parseModule(StringRef text, StringRef name, MLIRContext &context) {
  context.loadDialect<WISDialect>();
  if (llvm::Error error = checkedText(text, name).moveInto(text))
    return error;
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, name),
                             SMLoc());
  OwningOpRef<ModuleOp> module;
  if (llvm::Error error = captureDiagnostics(context, [&] {
        Block block;
        if (failed(parseAsmSourceFile(
                sources, &block,
                ParserConfig(&context, /*verifyAfterParse=*/false))))
          return failure();
        module =
            mlir::detail::constructContainerOpForParserIfNecessary<ModuleOp>(
                &block, &context, UnknownLoc::get(&context));
        return success(static_cast<bool>(module));
      }))
    return error;
  if (llvm::Error error = verifyModule(*module))
    return error;
  return module;
}
