#include "frontend/PtxProgram.h"

#include "frontend/Lowering/ModuleLowering.h"
#include "wis/Blob/Codec.h"
#include "wis/IR/Text.h"

#include <atomic>

using namespace mlir;

namespace wis::frontend {
namespace {

/// What lowering keeps from one kernel to the next, because it is slow to make.
struct Workspace {
  Workspace() { context.loadDialect<isa::WISDialect>(); }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  MnemonicCache mnemonics;
  uint64_t blobBytes = 0;
};

/// Keeps one workspace between uses. Threads that lower at once make their own.
class WorkspacePool {
public:
  /// Never destroyed, since a program may launch kernels while it exits.
  static WorkspacePool &instance() {
    static auto *pool = new WorkspacePool;
    return *pool;
  }

  std::unique_ptr<Workspace> borrow() {
    std::unique_ptr<Workspace> workspace(spare.exchange(nullptr));
    return workspace ? std::move(workspace) : std::make_unique<Workspace>();
  }

  void giveBack(std::unique_ptr<Workspace> workspace) {
    // A context never frees its constants and names.
    constexpr uint64_t lifetimeBytes = 8 << 20;
    if (workspace->blobBytes < lifetimeBytes)
      workspace.reset(spare.exchange(workspace.release()));
  }

private:
  /// No lock, so that a fork cannot leave one held.
  std::atomic<Workspace *> spare = nullptr;
};

class IndexedProgram final : public PtxProgram {
public:
  explicit IndexedProgram(std::unique_ptr<ModuleIndex> index)
      : index(std::move(index)) {}

  std::vector<std::string> kernelNames() const override {
    auto names = llvm::make_first_range(index->kernels());
    return {names.begin(), names.end()};
  }
  bool hasKernel(StringRef name) const override {
    return index->kernels().contains(name);
  }
  const GlobalsLayout &globals() const override { return index->globals(); }

  llvm::Expected<KernelBlob> kernel(StringRef name) const override {
    std::unique_ptr<Workspace> workspace = WorkspacePool::instance().borrow();
    llvm::Expected<KernelBlob> blob = encode(*workspace, name);
    if (blob)
      workspace->blobBytes += blob->bytes.size();
    WorkspacePool::instance().giveBack(std::move(workspace));
    return blob;
  }

  llvm::Expected<OwningOpRef<ModuleOp>>
  lower(MLIRContext &context, ArrayRef<std::string> kernels) const override {
    context.loadDialect<isa::WISDialect>();
    MnemonicCache mnemonics;
    ModuleLowering lowering(*index, context, mnemonics);
    lowering.addSegment();
    auto module = lowerKernels(lowering, kernels);
    if (module)
      if (llvm::Error error = verifyModule(**module))
        return error;
    return module;
  }

private:
  llvm::Expected<OwningOpRef<ModuleOp>>
  lowerKernels(ModuleLowering &lowering, ArrayRef<std::string> names) const {
    for (const std::string &name : names) {
      const Symbol *symbol = index->kernels().lookup(name);
      if (!symbol)
        return llvm::createStringError(index->source().name +
                                       ": error: there is no kernel '" + name +
                                       "'");
      lowering.require(*symbol);
    }
    return lowering.finish();
  }

  // The server verifies what it decodes, so that is not done here too.
  llvm::Expected<KernelBlob> encode(Workspace &workspace,
                                    StringRef name) const {
    ModuleLowering lowering(*index, workspace.context, workspace.mnemonics);
    auto module = lowerKernels(lowering, name.str());
    if (!module)
      return module.takeError();
    return encodeKernel(**module, name);
  }

  std::unique_ptr<ModuleIndex> index;
};

} // namespace

llvm::Expected<std::unique_ptr<PtxProgram>> openPtx(std::string text,
                                                    StringRef name) {
  auto index = ModuleIndex::build({name.str(), std::move(text)});
  if (!index)
    return index.takeError();
  return std::make_unique<IndexedProgram>(std::move(*index));
}

} // namespace wis::frontend
