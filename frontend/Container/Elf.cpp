#include "frontend/Container/Elf.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELF.h"

using namespace llvm;
using File = object::ELF64LEFile;

namespace wis::frontend {
namespace {

Error damaged(Error cause) {
  return createStringError("damaged ELF file: " + toString(std::move(cause)));
}

Error checkClass(const char *start) {
  if (start[ELF::EI_CLASS] != ELF::ELFCLASS64 ||
      start[ELF::EI_DATA] != ELF::ELFDATA2LSB)
    return createStringError("only 64-bit little-endian ELF is supported");
  return Error::success();
}

/// Headers are copied out because an image in a byte array or an archive need
/// not be aligned.
template <typename Header>
Header readHeader(const char *start) {
  Header header;
  std::memcpy(&header, start, sizeof(header));
  return header;
}

Expected<StringRef> findSection(StringRef bytes, StringRef name) {
  Expected<File> file = File::create(bytes);
  if (!file)
    return file.takeError();
  auto sections = file->sections();
  if (!sections)
    return sections.takeError();
  Expected<StringRef> names = file->getSectionStringTable(*sections);
  if (!names)
    return names.takeError();
  for (const File::Elf_Shdr &section : *sections) {
    if (section.sh_type == ELF::SHT_NOBITS ||
        section.sh_name >= names->size() ||
        !names->substr(section.sh_name).starts_with(name) ||
        (*names)[section.sh_name + name.size()] != '\0')
      continue;
    auto contents = file->getSectionContents(section);
    if (!contents)
      return contents.takeError();
    return toStringRef(*contents);
  }
  return StringRef();
}

} // namespace

bool isElf(StringRef bytes) { return bytes.starts_with(ELF::ElfMagic); }

bool isCubin(StringRef bytes) {
  return isElf(bytes) && bytes.size() >= sizeof(ELF::Elf64_Ehdr) &&
         readHeader<ELF::Elf64_Ehdr>(bytes.begin()).e_machine == ELF::EM_CUDA;
}

Expected<StringRef> cubinAt(const char *start) {
  if (Error error = checkClass(start))
    return error;
  auto header = readHeader<ELF::Elf64_Ehdr>(start);
  uint64_t size = std::max(
      {uint64_t{sizeof(header)},
       header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize,
       header.e_phoff + uint64_t{header.e_phnum} * header.e_phentsize});
  return StringRef(start, size);
}

Expected<StringRef> elfSection(StringRef file, StringRef name) {
  if (file.size() >= ELF::EI_NIDENT)
    if (Error error = checkClass(file.begin()))
      return error;
  Expected<StringRef> section = findSection(file, name);
  if (!section)
    return damaged(section.takeError());
  return section;
}

Expected<std::string> ptxOfCubin(StringRef cubin) {
  Expected<StringRef> section = elfSection(cubin, ".nv_debug_ptx_txt");
  if (!section)
    return section.takeError();
  // Each line ends with a NUL.
  std::string text = section->str();
  std::ranges::replace(text, '\0', '\n');
  return text;
}

} // namespace wis::frontend
