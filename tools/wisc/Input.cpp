#include "tools/wisc/Input.h"

#include "frontend/Image.h"
#include "frontend/PtxProgram.h"
#include "tools/wisc/Nvrtc.h"
#include "wis/Blob/Codec.h"
#include "wis/IR/Text.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace wis::wisc {
namespace {

using Modules = std::vector<std::unique_ptr<Module>>;
using ModuleRef = mlir::OwningOpRef<mlir::ModuleOp>;

constexpr auto oneThread = mlir::MLIRContext::Threading::DISABLED;

Expected<std::string> writeModule(Expected<ModuleRef> module, ModuleForm form) {
  if (!module)
    return module.takeError();
  if (form == ModuleForm::Blob)
    return encodeModule(**module);
  std::string text;
  raw_string_ostream out(text);
  (*module)->print(out,
                   mlir::OpPrintingFlags().assumeVerified().enableDebugInfo(
                       form == ModuleForm::TextWithLocations));
  return StringRef(text).rtrim().str() + "\n";
}

class PtxModule final : public Module {
public:
  explicit PtxModule(std::unique_ptr<frontend::PtxProgram> ptx)
      : ptx(std::move(ptx)) {}

  const Program &program() const override { return *ptx; }

  Expected<std::string>
  write(ModuleForm form,
        const std::optional<std::string> &kernel) const override {
    mlir::MLIRContext context(oneThread);
    auto kernels = kernel ? std::vector{*kernel} : ptx->kernelNames();
    return writeModule(ptx->lower(context, kernels), form);
  }

private:
  std::unique_ptr<frontend::PtxProgram> ptx;
};

class BlobModule final : public Module {
public:
  BlobModule(std::string bytes, std::unique_ptr<Program> index)
      : bytes(std::move(bytes)), index(std::move(index)) {}

  const Program &program() const override { return *index; }

  Expected<std::string>
  write(ModuleForm form,
        const std::optional<std::string> &kernel) const override {
    mlir::MLIRContext context(oneThread);
    return writeModule(decodeModule(bytes, context, kernel.value_or("")), form);
  }

private:
  std::string bytes;
  std::unique_ptr<Program> index;
};

Error addPtx(Modules &modules, Expected<std::string> text, StringRef name) {
  if (!text)
    return text.takeError();
  auto ptx = frontend::openPtx(std::move(*text), name);
  if (!ptx)
    return ptx.takeError();
  modules.push_back(std::make_unique<PtxModule>(std::move(*ptx)));
  return Error::success();
}

Error addBlob(Modules &modules, Expected<std::string> bytes) {
  if (!bytes)
    return bytes.takeError();
  auto index = openBlob(*bytes);
  if (!index)
    return index.takeError();
  modules.push_back(
      std::make_unique<BlobModule>(std::move(*bytes), std::move(*index)));
  return Error::success();
}

Expected<std::string> assemble(StringRef text, StringRef path) {
  mlir::MLIRContext context(oneThread);
  return writeModule(parseModule(text, path, context), ModuleForm::Blob);
}

std::vector<std::string> nvrtcFlags(const InputOptions &options) {
  std::vector<std::string> flags = {
      "--std=c++20", "--gpu-architecture=compute_" + options.architecture};
  for (const std::string &folder : options.includeFolders)
    flags.push_back("--include-path=" + folder);
  for (const std::string &macro : options.macros)
    flags.push_back("--define-macro=" + macro);
  return flags;
}

/// Images of machine code alone are passed over, if any other has PTX. Every
/// link by nvcc adds one.
Error addImages(Modules &modules, StringRef file, const InputOptions &options) {
  auto images = frontend::findImages(file);
  if (!images)
    return images.takeError();
  unsigned architecture = std::stoul(options.architecture);
  std::string cause = "holds no CUDA code";
  for (auto [index, image] : enumerate(*images)) {
    std::string name = options.path;
    if (images->size() > 1)
      name += "(" + std::to_string(index) + ")";
    if (Error error = handleErrors(
            addPtx(modules, frontend::extractPtx(image, name, architecture),
                   name),
            [&](const frontend::NoPtxError &error) {
              cause = error.message();
            }))
      return error;
  }
  return modules.empty() ? createStringError(cause) : Error::success();
}

Error addFile(Modules &modules, StringRef bytes, const InputOptions &options) {
  StringRef path = options.path;
  if (isBlob(bytes) || path.ends_with_insensitive(".wis"))
    return addBlob(modules, bytes.str());
  if (path.ends_with_insensitive(".mlir"))
    return addBlob(modules, assemble(bytes, path));
  if (path.ends_with_insensitive(".cu"))
    return addPtx(modules, compileCuda(bytes, path.str(), nvrtcFlags(options)),
                  (path + "(ptx)").str());
  return addImages(modules, bytes, options);
}

} // namespace

Expected<Modules> openInput(const InputOptions &options) {
  auto file = MemoryBuffer::getFileOrSTDIN(options.path);
  if (!file)
    return errorCodeToError(file.getError());
  Modules modules;
  if (Error error = addFile(modules, (*file)->getBuffer(), options))
    return error;
  return modules;
}

std::string describeError(StringRef path, Error error) {
  std::string text = toString(std::move(error));
  StringRef message = StringRef(text).rtrim();
  if (message.contains("error: ") ||
      (message.starts_with((path + ":").str()) &&
       !message.starts_with((path + ": ").str())))
    return message.str();
  message.consume_front((path + ": ").str());
  return (path + ": error: " + message).str();
}

} // namespace wis::wisc
