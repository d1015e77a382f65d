#include "frontend/Image.h"

#include "test/frontend/Inputs.h"

#include "llvm/Support/Endian.h"

#include <catch2/generators/catch_generators.hpp>
#include <fatbinary_section.h>

#include <random>
#include <thread>

using namespace wis::frontend;
using llvm::StringRef;

namespace {

std::string blobOf(StringRef image, StringRef kernel = "sample") {
  return must(must(openImage(image, "image", 90))->kernel(kernel)).bytes;
}

bool mentions(StringRef error, StringRef words) {
  return error.contains(words);
}

/// Whatever goes wrong must come back as an error.
bool lowersWhole(StringRef image) {
  auto program = openImage(image, "image", 90);
  if (!program)
    return errorOf(std::move(program)).empty();
  for (const std::string &name : (*program)->kernelNames()) {
    auto blob = (*program)->kernel(name);
    if (!blob)
      return errorOf(std::move(blob)).empty();
    // What the frontend accepts, the decoder and its verifier must accept too.
    must(must(wis::openBlob(blob->bytes))->kernel(name));
  }
  return true;
}

} // namespace

TEST_CASE("every container gives the same blob, and states its own size") {
  std::string name = GENERATE("none.fatbin", "speed.fatbin", "size.fatbin",
                              "cubin.fatbin", "lineinfo.cubin");
  CAPTURE(name);
  std::string image = input(name);
  CHECK(blobOf(image) == blobOf(input("Sample.ptx")));
  CHECK(must(imageAt(image.data())).size() == image.size());
}

TEST_CASE("a blob passes through") {
  std::string blob = must(compileImage(input("size.fatbin"), "image", 90));
  CHECK(must(imageAt(blob.data())).size() == blob.size());
  CHECK(blobOf(blob) == blobOf(input("Sample.ptx")));
}

TEST_CASE("nvcc's wrapper leads to its fatbin") {
  std::string fatbin = input("size.fatbin");
  __fatBinC_Wrapper_t wrapper = {
      FATBINC_MAGIC, FATBINC_VERSION,
      reinterpret_cast<const unsigned long long *>(fatbin.data()), nullptr};
  CHECK(must(imageAt(&wrapper)) == fatbin);
}

TEST_CASE("the newest PTX that fits is taken, or else the oldest") {
  auto [architecture, kernel] = GENERATE(table<unsigned, std::string>(
      {{75, "sample"}, {89, "sample"}, {90, "hopper"}, {120, "hopper"}}));
  auto program = must(openImage(input("both.fatbin"), "image", architecture));
  CHECK(program->kernelNames() == std::vector{kernel});
}

TEST_CASE("machine code alone is an error of its own") {
  llvm::Error error = openImage(input("plain.cubin"), "image", 90).takeError();
  CHECK(error.isA<NoPtxError>());
  std::string message = toString(std::move(error));
  CHECK(mentions(message, "-lineinfo"));
}

TEST_CASE("a false decompressed size is refused") {
  std::string fatbin = input(GENERATE("speed.fatbin", "size.fatbin"));
  auto [size, cause] = GENERATE(table<uint64_t, StringRef>(
      {{10, "stated size"}, {1 << 29, "stated size"}, {1ULL << 40, "limit"}}));
  constexpr size_t sizeOfFirstEntry = 72;
  llvm::support::endian::write64le(&fatbin[sizeOfFirstEntry], size);
  CHECK(mentions(errorOf(openImage(fatbin, "image", 90)), cause));
}

TEST_CASE("a truncated fatbin is refused") {
  std::string fatbin = input("size.fatbin");
  for (size_t size = 4; size < fatbin.size(); ++size)
    REQUIRE(mentions(errorOf(openImage(fatbin.substr(0, size), "image", 90)),
                     "damaged fatbin"));
}

TEST_CASE("damage gives an error or a valid blob") {
  std::string name = GENERATE("Sample.ptx", "none.fatbin", "speed.fatbin",
                              "size.fatbin", "lineinfo.cubin");
  const std::string original = input(name);
  std::mt19937 random(1);
  unsigned refused = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string image = original;
    for (unsigned edits = random() % 3 + 1; edits > 0; --edits)
      image[random() % image.size()] =
          random() % 2 ? original[random() % original.size()] : random();
    CAPTURE(name, round);
    refused += !lowersWhole(image);
  }
  CHECK(refused > 0);
  CHECK(refused < 1000);
}

TEST_CASE("threads lower the same kernel to the same bytes") {
  auto program = must(openImage(input("Sample.ptx"), "image", 90));
  std::array<std::string, 4> blobs;
  {
    std::vector<std::jthread> threads;
    threads.reserve(blobs.size());
    for (std::string &blob : blobs)
      threads.emplace_back([&] {
        for (int round = 0; round < 20; ++round)
          blob = llvm::cantFail(program->kernel("sample")).bytes;
      });
  }
  for (const std::string &blob : blobs)
    CHECK(blob == blobOf(input("Sample.ptx")));
}
