#include "runtime/client/Console.h"

#include "runtime/client/Memory.h"
#include "runtime/client/Printf.h"

#include "llvm/Support/MathExtras.h"

#include <cstdio>

namespace wis::client {

Result Console::resize(uint64_t wanted) {
  constexpr uint64_t smallest = 4096;
  constexpr uint64_t largest = uint64_t{1} << 32;
  std::lock_guard lock(mutex);
  WIS_TRY(validIf(!services && wanted <= largest));
  bytes = llvm::PowerOf2Ceil(std::max(wanted, smallest));
  return cudaSuccess;
}

Result Console::prepare(Memory &memory, uint32_t device) {
  std::lock_guard lock(mutex);
  if (services)
    return cudaSuccess;
  WIS_TRY(memory.allocateInternal(bytes, buffer));
  std::memset(pointerTo(buffer), 0, bytes);
  read = dropped = 0;
  abi::Services &shared = memory.services(device);
  shared = {.printBuffer = buffer, .printSize = bytes};
  services = &shared;
  return cudaSuccess;
}

void Console::close(Memory &memory) {
  std::lock_guard lock(mutex);
  if (abi::Services *shared = services.exchange(nullptr)) {
    *shared = {};
    memory.release(buffer);
  }
}

void Console::drain() {
  if (!services.load(std::memory_order_relaxed))
    return;
  std::lock_guard lock(mutex);
  abi::Services *shared = services;
  if (!shared)
    return;
  char *ring = pointerTo<char>(buffer);
  // A kernel that is still printing must not keep the caller here for ever.
  for (uint64_t end = read + bytes; read < end;) {
    uint64_t start = read % bytes;
    auto &header = *reinterpret_cast<abi::PrintRecord *>(ring + start);
    uint32_t size =
        std::atomic_ref(header.size).load(std::memory_order_acquire);
    if (size == 0 || size % 8 != 0 || size > bytes)
      break;
    FILE *stream = header.stream == abi::PrintStream::Error ? stderr : stdout;
    uint64_t beforeWrap = std::min<uint64_t>(size, bytes - start);
    std::string record(ring + start, beforeWrap);
    record.append(ring, size - beforeWrap);
    std::memset(ring + start, 0, beforeWrap);
    std::memset(ring, 0, size - beforeWrap);
    read += size;
    std::atomic_ref(shared->printRead).store(read, std::memory_order_release);

    std::string text =
        formatRecord(llvm::StringRef(record).drop_front(sizeof(header)));
    std::fwrite(text.data(), 1, text.size(), stream);
  }
  uint64_t nowDropped = std::atomic_ref(shared->printDropped).load();
  if (nowDropped != dropped)
    warn(llvm::Twine(nowDropped - std::exchange(dropped, nowDropped)) +
         " calls of printf were lost because the buffer was full; raise "
         "cudaLimitPrintfFifoSize");
}

} // namespace wis::client
