// One process of a sharing workload; compare.py runs it. It prints "ready" when
// it is warm, reads the moment at which to begin, and prints one figure.

#include "bench/Check.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <iostream>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {

/// The clock of Python's time.monotonic.
double now() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

/// Repeats `round` over the interval that all processes share, and returns how
/// many it did in a second.
double roundsPerSecond(const std::function<void()> &round) {
  round();
  for (double warm = now() + 0.1; now() < warm;)
    round();
  std::cout << "ready" << std::endl;
  double start = 0;
  double seconds = 0;
  require(!!(std::cin >> start >> seconds), "expected a start and a duration");
  while (now() < start)
    round();
  double first = now();
  unsigned rounds = 0;
  for (; now() < start + seconds || rounds == 0; ++rounds)
    round();
  double rate = rounds / (now() - first);
  // The others' last rounds must have company too.
  round();
  return rate;
}

template <typename T>
T *zeroed(size_t count) {
  T *memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  check(cudaMemset(memory, 0, count * sizeof(T)));
  return memory;
}

template <typename T>
std::vector<T> download(const T *memory, size_t count) {
  std::vector<T> values(count);
  check(cudaMemcpy(values.data(), memory, count * sizeof(T),
                   cudaMemcpyDeviceToHost));
  return values;
}

/// Each launch builds on the one before, so one that is lost, repeated or out
/// of order changes the result.
template <unsigned Factor>
__global__ void step(unsigned *state, unsigned value) {
  state[threadIdx.x] = state[threadIdx.x] * Factor + value;
}

enum class Order { Same, Cycle, Random };

/// Launches a second.
double tiny(Order order, unsigned perSync) {
  constexpr unsigned threads = 32;
  const std::pair<void (*)(unsigned *, unsigned), unsigned> kernels[] = {
      {step<3>, 3}, {step<5>, 5}, {step<7>, 7}};
  unsigned *state = zeroed<unsigned>(threads);
  unsigned expected = 0;
  unsigned launched = 0;
  std::minstd_rand random;
  double rate = roundsPerSecond([&] {
    for (unsigned i = 0; i < perSync; ++i, ++launched) {
      auto [kernel, factor] = kernels[order == Order::Same    ? 0
                                      : order == Order::Cycle ? launched % 3
                                                              : random() % 3];
      kernel<<<1, threads>>>(state, launched);
      expected = expected * factor + launched;
    }
    check(cudaDeviceSynchronize());
  });
  check(cudaGetLastError());
  require(download(state, threads) == std::vector(threads, expected),
          "the kernels' result is wrong");
  return rate * perSync;
}

__host__ __device__ float iterate(float value, float factor, int steps) {
  for (int i = 0; i < steps; ++i)
    value = fmaf(value, factor, 1);
  return value;
}

__global__ void work(unsigned *matches, float factor, int steps, float answer) {
  if (iterate(0, factor, steps) == answer)
    ++matches[blockIdx.x * blockDim.x + threadIdx.x];
}

/// Kernels a second.
double farm() {
  constexpr unsigned blocks = 16;
  constexpr unsigned threads = 128;
  constexpr unsigned perSync = 20;
  // About 50 us on Hopper.
  constexpr int steps = 21000;
  constexpr float factor = 0.9999f;
  unsigned *matches = zeroed<unsigned>(blocks * threads);
  float answer = iterate(0, factor, steps);
  unsigned launched = 0;
  double rate = roundsPerSecond([&] {
    for (unsigned i = 0; i < perSync; ++i, ++launched)
      work<<<blocks, threads>>>(matches, factor, steps, answer);
    check(cudaDeviceSynchronize());
  });
  require(download(matches, blocks * threads) ==
              std::vector(blocks * threads, launched),
          "the kernels' result is wrong");
  return rate * perSync;
}

/// Bytes a second.
double transfer(size_t bytes, bool pinned, cudaMemcpyKind kind) {
  size_t count = bytes / sizeof(unsigned);
  std::vector<unsigned> pattern(count);
  std::iota(pattern.begin(), pattern.end(), 1);
  std::vector<unsigned> pageable(pinned ? 0 : count);
  unsigned *host = pageable.data();
  if (pinned)
    check(cudaMallocHost(&host, bytes));
  unsigned *device = zeroed<unsigned>(count);

  bool up = kind == cudaMemcpyHostToDevice;
  check(
      cudaMemcpy(up ? host : device, pattern.data(), bytes, cudaMemcpyDefault));
  double rate = roundsPerSecond([&] {
    check(cudaMemcpy(up ? device : host, up ? host : device, bytes, kind));
    check(cudaDeviceSynchronize());
  });
  require(up ? download(device, count) == pattern
             : std::equal(pattern.begin(), pattern.end(), host),
          "the copy is wrong");
  return rate * static_cast<double>(bytes);
}

/// Seconds to initialise and get a context.
double start() {
  double begin = now();
  check(cudaFree(nullptr));
  double seconds = now() - begin;
  std::cout << "ready" << std::endl;
  std::cin.ignore(1024, '\n');
  return seconds;
}

/// Runs a kernel and then does nothing until it is told to end.
double idle() {
  unsigned *state = zeroed<unsigned>(1);
  step<3><<<1, 1>>>(state, 1);
  require(download(state, 1).front() == 1, "the kernel's result is wrong");
  std::cout << "ready" << std::endl;
  std::cin.ignore(1024, '\n');
  return 0;
}

} // namespace

int main(int argc, char **argv) {
  size_t bytes = argc > 2 ? std::stoull(argv[2]) : 0;
  const std::map<std::string, std::function<double()>> workloads = {
      {"tiny", [] { return tiny(Order::Same, 200); }},
      {"mixed", [] { return tiny(Order::Cycle, 200); }},
      {"shuffled", [] { return tiny(Order::Random, 200); }},
      {"ping", [] { return 1 / tiny(Order::Same, 1); }},
      {"farm", farm},
      {"start", start},
      {"idle", idle},
      {"upload",
       [&] { return transfer(bytes, false, cudaMemcpyHostToDevice); }},
      {"download",
       [&] { return transfer(bytes, false, cudaMemcpyDeviceToHost); }},
      {"pinned", [&] { return transfer(bytes, true, cudaMemcpyHostToDevice); }},
  };
  require(argc > 1 && workloads.contains(argv[1]),
          "usage: workloads WORKLOAD [BYTES]; see compare.py");
  std::cout << workloads.at(argv[1])() << std::endl;
}
