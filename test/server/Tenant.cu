// A CUDA program that a test steers. It reads lines of the form "COMMAND
// NUMBER" and answers each with a line: a result, "ok", "wrong", or an error's
// name.

#include "test/server/Workloads.h"

#include <iostream>
#include <map>
#include <thread>
#include <vector>

using namespace wis::test;

namespace {

using Answer = std::string;

unsigned *kept = nullptr;
size_t keptWords = 0;
unsigned expectedWord = 0;
unsigned *flags = nullptr;

__global__ void increment(unsigned *words, size_t count) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count;
       i += gridDim.x * blockDim.x)
    ++words[i];
}

__global__ void store(unsigned *address) { *address = 0xbad; }

__global__ void waitForEver(volatile unsigned *flags) {
  flags[0] = 1;
  while (flags[1] == 0) {
  }
}

Answer work(size_t workload) {
  for (unsigned seed = 0; seed < 20; ++seed)
    if (!runWorkload(workload, seed))
      return "wrong";
  return "ok";
}

Answer keep(size_t mebibytes) {
  keptWords = (mebibytes << 20) / sizeof(unsigned);
  expectedWord = 0x07070707;
  check(cudaMalloc(&kept, mebibytes << 20));
  check(cudaMemset(kept, 7, mebibytes << 20));
  check(cudaDeviceSynchronize());
  return "ok";
}

/// Changes the kept memory, so that work which is lost or done twice shows.
Answer verify(size_t) {
  increment<<<8, 64>>>(kept, keptWords);
  ++expectedWord;
  std::vector<unsigned> words(keptWords);
  check(cudaMemcpy(words.data(), kept, keptWords * sizeof(unsigned),
                   cudaMemcpyDeviceToHost));
  return words == std::vector(keptWords, expectedWord) ? "ok" : "wrong";
}

Answer address(size_t) {
  return std::to_string(reinterpret_cast<size_t>(kept));
}

Answer synchronise(size_t) {
  check(cudaDeviceSynchronize());
  return "ok";
}

Answer storeAt(size_t address) {
  store<<<1, 1>>>(reinterpret_cast<unsigned *>(address));
  return synchronise(0);
}

/// Answers once the kernel runs.
Answer spin(size_t) {
  check(cudaMallocHost(&flags, 2 * sizeof(unsigned)));
  flags[0] = flags[1] = 0;
  waitForEver<<<1, 1>>>(flags);
  check(cudaGetLastError());
  while (*static_cast<volatile unsigned *>(flags) == 0)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return "ok";
}

/// Ends the kernel of `spin` by work on another stream.
Answer release(size_t) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  check(cudaMemsetAsync(flags + 1, 1, sizeof(unsigned), stream));
  return synchronise(0);
}

Answer countDevices(size_t) {
  int count = 0;
  check(cudaGetDeviceCount(&count));
  return std::to_string(count);
}

Answer identify(size_t device) {
  cudaDeviceProp properties;
  check(cudaGetDeviceProperties(&properties, device));
  Answer uuid;
  for (char byte : properties.uuid.bytes)
    uuid += std::to_string(byte) + ".";
  return uuid;
}

Answer use(size_t device) {
  check(cudaSetDevice(device));
  return "ok";
}

} // namespace

int main() {
  const std::map<std::string, Answer (*)(size_t)> commands = {
      {"work", work},          {"keep", keep},       {"verify", verify},
      {"address", address},    {"store", storeAt},   {"spin", spin},
      {"sync", synchronise},   {"use", use},         {"identify", identify},
      {"count", countDevices}, {"release", release},
  };
  std::string command;
  size_t number = 0;
  while (std::cin >> command >> number) {
    try {
      std::cout << commands.at(command)(number) << std::endl;
    } catch (const std::runtime_error &error) {
      std::cout << error.what() << std::endl;
    }
  }
}
