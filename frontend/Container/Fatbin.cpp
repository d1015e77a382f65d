#include "frontend/Container/Fatbin.h"

#include "frontend/Limits.h"

#include "llvm/Support/Endian.h"

#include <lz4.h>
#include <zstd.h>

using namespace llvm;
using namespace llvm::support;

namespace wis::frontend {
namespace {

constexpr uint32_t fatbinMagic = 0xba55ed50;

struct FatbinHeader {
  ulittle32_t magic;
  ulittle16_t version;
  ulittle16_t headerSize;
  ulittle64_t entriesSize;
};

struct EntryHeader {
  ulittle16_t kind;
  ulittle16_t version;
  ulittle32_t headerSize;
  ulittle64_t paddedSize;
  ulittle32_t compressedSize;
  ulittle32_t optionsOffset;
  ulittle32_t codeVersion;
  ulittle32_t architecture;
  ulittle32_t nameOffset;
  ulittle32_t nameSize;
  ulittle64_t flags;
  ulittle64_t reserved;
  ulittle64_t decompressedSize;
};
static_assert(sizeof(EntryHeader) == 64);

enum EntryKind : uint16_t { PtxKind = 1, CubinKind = 2 };

enum EntryFlag : uint64_t {
  Lz4Flag = 0x2000,
  ZstdFlag = 0x8000,
  ArchitectureSpecificFlag = 0x100000,
  FamilySpecificFlag = 0x200000,
};

Error damaged(const Twine &cause) {
  return createStringError("damaged fatbin: " + cause);
}

FatbinEntry describe(const EntryHeader &header, StringRef payload) {
  using Kind = FatbinEntry::Kind;
  using Compression = FatbinEntry::Compression;
  Compression compression = header.flags & ZstdFlag  ? Compression::Zstd
                            : header.flags & Lz4Flag ? Compression::Lz4
                                                     : Compression::None;
  bool raw = compression == Compression::None;
  return {.kind = header.kind == PtxKind     ? Kind::Ptx
                  : header.kind == CubinKind ? Kind::Cubin
                                             : Kind::Other,
          .compression = compression,
          .architecture = header.architecture,
          .specific = (header.flags &
                       (ArchitectureSpecificFlag | FamilySpecificFlag)) != 0,
          .payload = raw ? payload : payload.take_front(header.compressedSize),
          .decompressedSize =
              raw ? payload.size() : uint64_t{header.decompressedSize}};
}

} // namespace

Expected<std::string> FatbinEntry::contents() const {
  if (std::max<uint64_t>(decompressedSize, payload.size()) > limits::ptxBytes)
    return createStringError("a fatbin entry is larger than the limit of " +
                             Twine(limits::ptxBytes) + " bytes");
  if (compression == Compression::None)
    return payload.str();

  // Left uninitialised, so that a false size costs no memory.
  auto buffer = std::make_unique_for_overwrite<char[]>(decompressedSize);
  uint64_t size = compression == Compression::Zstd
                      ? ZSTD_decompress(buffer.get(), decompressedSize,
                                        payload.data(), payload.size())
                      : LZ4_decompress_safe(payload.data(), buffer.get(),
                                            payload.size(), decompressedSize);
  // Both libraries report failure as a negative number.
  if (size != decompressedSize)
    return damaged("an entry does not decompress to its stated size");
  return std::string(buffer.get(), size);
}

bool isFatbin(StringRef bytes) {
  return bytes.size() >= 4 && endian::read32le(bytes.data()) == fatbinMagic;
}

StringRef fatbinAt(const char *start) {
  const auto &header = *reinterpret_cast<const FatbinHeader *>(start);
  return {start, header.headerSize + header.entriesSize};
}

Expected<std::vector<StringRef>> splitFatbins(StringRef bytes) {
  std::vector<StringRef> fatbins;
  while (!(bytes = bytes.ltrim('\0')).empty()) {
    if (!isFatbin(bytes) || bytes.size() < sizeof(FatbinHeader))
      return damaged("expected a header");
    const auto &header = *reinterpret_cast<const FatbinHeader *>(bytes.data());
    if (header.version != 1)
      return createStringError("fatbin version " + Twine(header.version) +
                               " is not supported");
    if (header.headerSize < sizeof(header) ||
        header.headerSize > bytes.size() ||
        header.entriesSize > bytes.size() - header.headerSize)
      return damaged("it is shorter than its header says");
    fatbins.push_back(fatbinAt(bytes.begin()));
    bytes = bytes.drop_front(fatbins.back().size());
  }
  return fatbins;
}

Expected<std::vector<FatbinEntry>> readFatbin(StringRef fatbin) {
  StringRef rest = fatbin.drop_front(
      reinterpret_cast<const FatbinHeader *>(fatbin.data())->headerSize);
  std::vector<FatbinEntry> entries;
  while (!rest.empty()) {
    const auto *header = reinterpret_cast<const EntryHeader *>(rest.data());
    if (rest.size() < sizeof(*header) || header->headerSize < sizeof(*header) ||
        header->headerSize > rest.size() ||
        header->paddedSize > rest.size() - header->headerSize)
      return damaged("entry " + Twine(entries.size()) + " runs past the end");
    entries.push_back(
        describe(*header, rest.substr(header->headerSize, header->paddedSize)));
    rest = rest.drop_front(header->headerSize + header->paddedSize);
  }
  return entries;
}

} // namespace wis::frontend
