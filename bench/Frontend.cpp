// Measures PTX to blob on one core: wis-frontend-bench FILE...
// A file is anything that wisc reads PTX from. Times are CPU time.

#include "frontend/Image.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <ctime>

using namespace llvm;

namespace {

double cpuSeconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

struct Totals {
  size_t ptxBytes = 0, blobBytes = 0, kernels = 0;
  double indexSeconds = 0, lowerSeconds = 0;
};

/// Modules with a kernel that fails are left out, since they would seem fast.
Error measure(StringRef image, StringRef name, Totals &totals) {
  constexpr unsigned architecture = 90;
  Expected<std::string> ptx =
      wis::frontend::extractPtx(image, name, architecture);
  if (!ptx)
    return ptx.takeError();
  Totals sum = totals;
  double start = cpuSeconds();
  auto program = wis::frontend::openImage(*ptx, name, architecture);
  if (!program)
    return program.takeError();
  double indexed = cpuSeconds();
  for (const std::string &kernel : (*program)->kernelNames()) {
    Expected<wis::KernelBlob> blob = (*program)->kernel(kernel);
    if (!blob)
      return blob.takeError();
    sum.blobBytes += blob->bytes.size();
    ++sum.kernels;
  }
  sum.indexSeconds += indexed - start;
  sum.lowerSeconds += cpuSeconds() - indexed;
  sum.ptxBytes += ptx->size();
  totals = sum;
  return Error::success();
}

} // namespace

int main(int argc, char **argv) {
  ExitOnError orExit("wis-frontend-bench: ");
  Totals totals;
  for (const char *path : ArrayRef(argv, argc).drop_front()) {
    auto file = orExit(errorOrToExpected(MemoryBuffer::getFile(path)));
    for (StringRef image : orExit(wis::frontend::findImages(file->getBuffer())))
      if (Error error = measure(image, path, totals))
        errs() << "left out: "
               << StringRef(toString(std::move(error))).split('\n').first
               << "\n";
  }
  if (totals.kernels == 0)
    orExit(createStringError("name files that hold PTX kernels"));
  double megabytes = static_cast<double>(totals.ptxBytes) / 1e6;
  outs() << format("%zu kernels in %.1f MB of PTX\n", totals.kernels, megabytes)
         << format("index: %.0f MB/s\n", megabytes / totals.indexSeconds)
         << format("PTX to blob: %.1f MB/s\n",
                   megabytes / (totals.indexSeconds + totals.lowerSeconds))
         << format("blob over PTX: %.3f\n", totals.blobBytes / 1e6 / megabytes);
}
