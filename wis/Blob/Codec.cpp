#include "wis/Blob/Codec.h"

#include "wis/Blob/Decoder.h"
#include "wis/Blob/Encoder.h"
#include "wis/IR/Ops.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace wis::isa;

namespace wis {

llvm::Expected<std::string> encodeModule(ModuleOp module) {
  if (!module->getAttrs().empty())
    return llvm::createStringError(
        "a blob cannot hold the module's name or attributes");
  return blob::encode(
      *module.getContext(),
      llvm::to_vector(llvm::make_pointer_range(*module.getBody())),
      blob::Initialisers::Keep);
}

static KernelSignature signatureOf(FuncOp kernel) {
  KernelSignature signature;
  for (auto params = kernel.getParams().value_or(ArrayRef<int32_t>());
       params.size() >= 2; params = params.drop_front(2))
    signature.params.push_back({uint32_t(params[0]), uint32_t(params[1])});
  signature.paramBytes = kernel.getParamBytes();
  signature.maxThreads = kernel.getMaxThreads().value_or(0);
  signature.sourceArchitecture = kernel.getSourceArchitecture().value_or(0);
  if (auto block = kernel.getRequiredBlock())
    llvm::copy(block->take_front(3), signature.requiredBlock.begin());
  return signature;
}

llvm::Expected<KernelBlob> encodeKernel(ModuleOp module, StringRef name) {
  SymbolTable symbols(module);
  auto kernel = symbols.lookup<FuncOp>(name);
  if (!kernel || !kernel.getKernel())
    return llvm::createStringError("the module has no kernel '" + name + "'");

  // By index, so that the bytes do not depend on the order of the module.
  llvm::DenseMap<Type, std::map<uint32_t, Operation *>> pointees;
  for (FuncOp function : module.getOps<FuncOp>())
    if (auto index = function.getIndex())
      pointees[function.getFunctionType()][*index] = function;

  KernelSignature signature = signatureOf(kernel);
  llvm::SetVector<Operation *> reached;
  reached.insert(kernel);
  for (size_t i = 0; i < reached.size(); ++i) {
    if (!reached[i])
      return llvm::createStringError("'" + name + "' uses an unknown symbol");
    for (Region &body : reached[i]->getRegions())
      for (Operation &op : body.getOps()) {
        if (auto call = dyn_cast<CallOp>(op))
          reached.insert(symbols.lookup(call.getCalleeAttr().getAttr()));
        else if (auto address = dyn_cast<AddressOfOp>(op))
          reached.insert(symbols.lookup(address.getVariableAttr().getAttr()));
        else if (auto indirect = dyn_cast<CallIndirectOp>(op))
          for (auto [index, pointee] :
               std::exchange(pointees[indirect.getCalleeType()], {}))
            reached.insert(pointee);
        signature.usesServices |= mlir::isa<PrintOp, AssertFailOp>(op);
      }
  }
  auto bytes = blob::encode(*module.getContext(), reached.getArrayRef(),
                            blob::Initialisers::Drop);
  if (!bytes)
    return bytes.takeError();
  return KernelBlob{std::move(signature), std::move(*bytes)};
}

GlobalsLayout layOutGlobals(ModuleOp module) {
  GlobalsLayout layout;
  for (VariableOp op : module.getOps<VariableOp>()) {
    if (!op.getOffset())
      continue;
    auto relocations = op.getRelocations().value_or(ArrayRef<int64_t>());
    layout.variables.push_back(
        {.name = op.getSymName().str(),
         .offset = *op.getOffset(),
         .size = op.getSize(),
         .constant = op.getSpace() == Space::Const,
         .managed = op.getManaged(),
         .initialiser = op.getInitialiser().value_or("").str(),
         .relocations = {relocations.begin(), relocations.end()}});
    layout.size = std::max(layout.size, *op.getOffset() + op.getSize());
    layout.alignment = std::max<uint64_t>(layout.alignment, op.getAlignment());
  }
  return layout;
}

llvm::Expected<OwningOpRef<ModuleOp>>
decodeModule(StringRef blob, MLIRContext &context, StringRef kernel) {
  auto reader = blob::Reader::open(blob);
  if (!reader)
    return reader.takeError();
  return kernel.empty() ? reader->decodeAll(context)
                        : reader->decodeKernel(context, kernel);
}

namespace {

class BlobProgram : public Program {
public:
  BlobProgram(blob::Reader reader, GlobalsLayout layout)
      : reader(std::move(reader)), layout(std::move(layout)) {}

  std::vector<std::string> kernelNames() const override {
    return {reader.kernels().begin(), reader.kernels().end()};
  }

  bool hasKernel(StringRef name) const override {
    return reader.hasKernel(name);
  }

  llvm::Expected<KernelBlob> kernel(StringRef name) const override {
    MLIRContext context(MLIRContext::Threading::DISABLED);
    auto module = reader.decodeKernel(context, name);
    if (!module)
      return module.takeError();
    return encodeKernel(**module, name);
  }

  const GlobalsLayout &globals() const override { return layout; }

private:
  blob::Reader reader;
  GlobalsLayout layout;
};

} // namespace

llvm::Expected<std::unique_ptr<Program>> openBlob(std::string bytes) {
  auto reader = blob::Reader::open(std::exchange(bytes, {}));
  if (!reader)
    return reader.takeError();
  MLIRContext context(MLIRContext::Threading::DISABLED);
  auto variables = reader->decodeVariables(context);
  if (!variables)
    return variables.takeError();
  return std::make_unique<BlobProgram>(std::move(*reader),
                                       layOutGlobals(**variables));
}

} // namespace wis
