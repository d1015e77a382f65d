#include "runtime/executor/Tiers.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/MathExtras.h"

using llvm::support::endian::read32le;
using llvm::support::endian::read64le;

namespace wis::executor {
namespace {

using Word = abi::Specialisation::Word;

/// Bounds the cost of a guard.
constexpr size_t maxWatchedBytes = 1024;

bool holds(llvm::ArrayRef<std::byte> params, Word word) {
  return read32le(&params[word.offset]) == word.value;
}

std::vector<Word> scalarsOf(llvm::ArrayRef<std::byte> params, Range window) {
  std::vector<Word> words;
  size_t size = std::min(params.size(), maxWatchedBytes);
  for (uint32_t offset = 0; offset + 4 <= size; offset += 4) {
    uint32_t pair = offset - offset % 8;
    if (pair + 8 > size || !window.contains(read64le(&params[pair])))
      words.push_back({offset, read32le(&params[offset])});
  }
  return words;
}

} // namespace

std::optional<unsigned> Tiers::match(const Launch &launch) const {
  for (auto [index, variant] : llvm::enumerate(variants))
    if (variant.block == launch.block &&
        llvm::all_of(variant.words,
                     [&](Word word) { return holds(launch.params, word); }))
      return index;
  return std::nullopt;
}

std::optional<unsigned>
Tiers::observe(const Launch &launch, Range window,
               llvm::function_ref<Clock::time_point()> now) {
  if (variants.size() == maxVariants)
    return std::nullopt;
  if (launches == 0 || launch.block != steady.block) {
    steady = {launch.block, scalarsOf(launch.params, window)};
    since = now();
    launches = 0;
    threads = 0;
  }
  std::erase_if(steady.words,
                [&](Word word) { return !holds(launch.params, word); });
  threads = llvm::SaturatingMultiplyAdd<uint64_t>(
      uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2],
      launch.block[0] * launch.block[1] * launch.block[2], threads);
  if (++launches < hotLaunches || threads < hotThreads ||
      now() - since < hotTime)
    return std::nullopt;
  launches = 0;
  variants.push_back(std::move(steady));
  return variants.size() - 1;
}

} // namespace wis::executor
