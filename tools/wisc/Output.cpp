#include "tools/wisc/Output.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace wis::wisc {
namespace {

Error cannotWrite(StringRef path, const Twine &cause) {
  return createStringError(path + ": error: cannot write: " + cause);
}

Error flush(raw_fd_ostream &out, StringRef path) {
  out.flush();
  std::error_code failure = out.error();
  out.clear_error();
  return failure ? cannotWrite(path, failure.message()) : Error::success();
}

} // namespace

Expected<Output> Output::create(Plan plan) {
  std::string &destination = plan.destination;
  if (destination.empty() && (plan.text || plan.input == "-"))
    destination = "-";
  if (destination.empty())
    destination = plan.input.stem().string() + plan.extension +
                  (plan.count > 1 ? ".d/" : "");

  if (destination == "/dev/null")
    return Output(Kind::Discard, std::move(plan));
  if (destination.ends_with('/') || sys::fs::is_directory(destination)) {
    if (std::error_code failure = sys::fs::create_directories(destination))
      return cannotWrite(destination, failure.message());
    return Output(Kind::Folder, std::move(plan));
  }
  if (plan.count > 1 && !plan.text)
    return createStringError(
        formatv("has {0} {1}, and a file holds one; choose a kernel with "
                "--kernel, or name a folder with -o FOLDER/",
                plan.count, plan.things));
  Kind kind = destination == "-" ? Kind::Stream : Kind::File;
  return Output(kind, std::move(plan));
}

Error Output::add(StringRef name, StringRef bytes) {
  if (kind == Kind::Folder)
    return writeFile(std::filesystem::path(plan.destination) /
                         (name + plan.extension).str(),
                     bytes);
  StringRef separator =
      std::exchange(started, true) ? plan.separator.c_str() : "";
  if (kind == Kind::Stream)
    outs() << separator << bytes;
  if (kind == Kind::File)
    collected.append(separator).append(bytes);
  return Error::success();
}

Error Output::finish() {
  return kind == Kind::File ? writeFile(plan.destination, collected)
                            : flush(outs(), "standard output");
}

Error Output::writeFile(const std::string &path, StringRef bytes) const {
  if (sys::fs::equivalent(path, plan.input.string()))
    return cannotWrite(path, "it is the input; name another file with -o");
  std::error_code failure;
  raw_fd_ostream out(path, failure);
  if (failure)
    return cannotWrite(path, failure.message());
  out << bytes;
  return flush(out, path);
}

} // namespace wis::wisc
