#include "jit/amdgpu/Metadata.h"

#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Object/ELF.h"

using namespace llvm;

namespace wis::jit::amdgpu {

static Expected<StringRef> findMetadata(StringRef image) {
  auto file = object::ELF64LEFile::create(image);
  if (!file)
    return file.takeError();
  auto segments = file->program_headers();
  if (!segments)
    return segments.takeError();
  StringRef metadata;
  for (const auto &segment : *segments) {
    if (segment.p_type != ELF::PT_NOTE)
      continue;
    Error error = Error::success();
    for (const auto &note : file->notes(segment, error))
      if (note.getType() == ELF::NT_AMDGPU_METADATA)
        metadata = note.getDescAsStringRef(segment.p_align);
    if (error)
      return error;
  }
  return metadata;
}

Error readResources(CompiledKernel &code) {
  Expected<StringRef> metadata = findMetadata(code.image);
  if (!metadata)
    return metadata.takeError();
  msgpack::Document document;
  if (metadata->empty() || !document.readFromBlob(*metadata, /*Multi=*/false))
    return createStringError("the code object has no metadata");
  msgpack::MapDocNode &kernel =
      document.getRoot().getMap()["amdhsa.kernels"].getArray()[0].getMap();
  code.registers = kernel[".vgpr_count"].getUInt();
  code.spillBytes = kernel[".vgpr_spill_count"].getUInt() * sizeof(uint32_t);
  code.localBytes = kernel[".private_segment_fixed_size"].getUInt();
  return Error::success();
}

} // namespace wis::jit::amdgpu
