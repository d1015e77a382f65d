#include "frontend/Image.h"

#include "frontend/Container/Elf.h"
#include "frontend/Container/Fatbin.h"
#include "frontend/Limits.h"
#include "frontend/PtxProgram.h"
#include "wis/Blob/Codec.h"

#include "llvm/Support/Endian.h"

#include <fatbinary_section.h>

using namespace llvm;

namespace wis::frontend {

char NoPtxError::ID;

namespace {

Error inFile(StringRef name, Error cause) {
  return createStringError(name + ": error: " + toString(std::move(cause)));
}

Error noPtx(StringRef name, const Twine &detail) {
  return make_error<NoPtxError>(name + ": error: the image holds no PTX; " +
                                    detail,
                                inconvertibleErrorCode());
}

/// Null if no entry is of that kind.
const FatbinEntry *chooseEntry(ArrayRef<FatbinEntry> entries,
                               FatbinEntry::Kind kind, unsigned architecture) {
  auto rank = [&](const FatbinEntry &entry) {
    bool fits = entry.architecture <= architecture;
    int64_t age = entry.architecture;
    return std::tuple(entry.kind == kind, fits, fits ? age : -age,
                      !entry.specific);
  };
  const FatbinEntry *best = std::ranges::max_element(entries, {}, rank);
  return best != entries.end() && best->kind == kind ? best : nullptr;
}

/// Empty if the fatbin has none.
Expected<std::string> ptxOfFatbin(StringRef fatbin, unsigned architecture) {
  auto entries = readFatbin(fatbin);
  if (!entries)
    return entries.takeError();
  if (auto *ptx = chooseEntry(*entries, FatbinEntry::Kind::Ptx, architecture))
    return ptx->contents();
  auto *entry = chooseEntry(*entries, FatbinEntry::Kind::Cubin, architecture);
  if (!entry)
    return "";
  Expected<std::string> cubin = entry->contents();
  return cubin ? ptxOfCubin(*cubin) : cubin.takeError();
}

/// The fatbins of separately compiled files become the units of one text.
Expected<std::string> ptxOfFatbins(StringRef bytes, unsigned architecture) {
  auto fatbins = splitFatbins(bytes);
  if (!fatbins)
    return fatbins.takeError();
  std::string units;
  for (StringRef fatbin : *fatbins) {
    Expected<std::string> text = ptxOfFatbin(fatbin, architecture);
    if (!text)
      return text.takeError();
    text->resize(StringRef(*text).rtrim('\0').size());
    if (units.empty())
      units = std::move(*text);
    else if (units.size() + text->size() < limits::ptxBytes)
      units.append("\n").append(*text);
    else
      return createStringError("PTX is larger than the limit of " +
                               Twine(limits::ptxBytes) + " bytes");
  }
  return units;
}

/// A program built with -rdc has only machine code in its linked fatbin. The
/// fatbins that it was linked from lie together in a section of their own.
Expected<StringRef> prelinkedFatbins(const __fatBinC_Wrapper_t &wrapper) {
  std::vector<StringRef> fatbins;
  for (auto *next =
           static_cast<const char *const *>(wrapper.filename_or_fatbins);
       next && *next; ++next)
    fatbins.push_back(fatbinAt(*next));
  if (fatbins.empty())
    return fatbinAt(reinterpret_cast<const char *>(wrapper.data));
  llvm::sort(fatbins,
             [](StringRef a, StringRef b) { return a.data() < b.data(); });
  constexpr ptrdiff_t maxPadding = 15;
  for (auto [before, after] : zip(fatbins, drop_begin(fatbins)))
    if (after.begin() - before.end() > maxPadding)
      return createStringError(
          "the program's separately compiled fatbins are not adjacent");
  return StringRef(fatbins.front().begin(),
                   fatbins.back().end() - fatbins.front().begin());
}

Expected<std::unique_ptr<PtxProgram>>
openPtxImage(StringRef bytes, StringRef name, unsigned architecture) {
  Expected<std::string> text = extractPtx(bytes, name, architecture);
  if (!text)
    return text.takeError();
  return openPtx(std::move(*text), name);
}

} // namespace

Expected<StringRef> imageAt(const void *start) {
  const char *bytes = static_cast<const char *>(start);
  if (!bytes)
    return createStringError("the image is a null pointer");
  if (size_t size = declaredBlobSize(bytes))
    return StringRef(bytes, size);
  // No magic number holds a NUL, so this reads nothing past a short text.
  StringRef magic(bytes, strnlen(bytes, 4));
  if (isFatbin(magic))
    return fatbinAt(bytes);
  if (isElf(magic))
    return cubinAt(bytes);
  if (magic.size() < 4 || support::endian::read32le(bytes) != FATBINC_MAGIC)
    return StringRef(bytes);
  const auto &wrapper = *static_cast<const __fatBinC_Wrapper_t *>(start);
  if (wrapper.version == FATBINC_LINK_VERSION)
    return prelinkedFatbins(wrapper);
  return fatbinAt(reinterpret_cast<const char *>(wrapper.data));
}

Expected<std::string> extractPtx(StringRef bytes, StringRef name,
                                 unsigned architecture) {
  if (!isFatbin(bytes) && !isElf(bytes))
    return bytes.take_front(limits::ptxBytes + 1).str();
  Expected<std::string> text =
      isFatbin(bytes) ? ptxOfFatbins(bytes, architecture) : ptxOfCubin(bytes);
  if (!text)
    return inFile(name, text.takeError());
  if (text->empty())
    return noPtx(name, isFatbin(bytes)
                           ? "build it with a virtual architecture too, as "
                             "'nvcc -arch=sm_80' does"
                           : "a cubin keeps its PTX if built with -lineinfo");
  return text;
}

Expected<std::unique_ptr<Program>> openImage(StringRef bytes, StringRef name,
                                             unsigned architecture) {
  if (isBlob(bytes))
    return openBlob(bytes.str());
  return openPtxImage(bytes, name, architecture);
}

Expected<std::string> compileImage(StringRef bytes, StringRef name,
                                   unsigned architecture) {
  if (isBlob(bytes))
    return bytes.str();
  auto program = openPtxImage(bytes, name, architecture);
  if (!program)
    return program.takeError();
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  auto module = (*program)->lower(context, (*program)->kernelNames());
  if (!module)
    return module.takeError();
  return encodeModule(**module);
}

Expected<std::vector<StringRef>> findImages(StringRef file) {
  if (!isElf(file) || isCubin(file))
    return std::vector{file};
  Expected<StringRef> linked = elfSection(file, FATBIN_DATA_SECTION_NAME);
  if (!linked)
    return linked.takeError();
  Expected<StringRef> separate =
      elfSection(file, FATBIN_PRELINK_DATA_SECTION_NAME);
  if (!separate)
    return separate.takeError();
  auto images = splitFatbins(*linked);
  if (images && !separate->empty())
    images->push_back(*separate);
  return images;
}

} // namespace wis::frontend
