// Loops whose checks are hoisted fault exactly when one of their accesses is
// out of bounds. The loops are seeded, and the host works out what each does.

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <sys/wait.h>
#include <unistd.h>

namespace {

constexpr int words = 256;

struct Walk {
  int start;
  int step;
  int turns;
};

__device__ int sumOf(const int *data, Walk walk) {
  int sum = 0;
  for (int turn = 0; turn < walk.turns; ++turn)
    sum += data[walk.start + turn * walk.step];
  return sum;
}

__global__ void walkShared(Walk walk, int *sum) {
  extern __shared__ int data[];
  data[threadIdx.x] = threadIdx.x;
  __syncthreads();
  if (threadIdx.x == 0)
    *sum = sumOf(data, walk);
}

/// A step of `far` bytes takes the last turn outside any tenant's memory.
__global__ void walkGlobal(const int *data, Walk walk, long far, int *sum) {
  const char *at = reinterpret_cast<const char *>(data + walk.start);
  int total = 0;
  for (int turn = 0; turn < walk.turns; ++turn, at += 4L * walk.step + far)
    total += *reinterpret_cast<const int *>(at);
  *sum = total;
}

enum Place { Shared, Device, Pinned };

/// Whether the walk gives its sum if it is inside, and else the right error.
bool behaves(Place place, Walk walk) {
  int last = walk.start + (walk.turns - 1) * walk.step;
  bool inside = last >= 0 && last < words;
  int *host = nullptr;
  int *device = nullptr;
  cudaMallocHost(&host, (words + 1) * sizeof(int));
  cudaMalloc(&device, words * sizeof(int));
  std::iota(host, host + words, 0);
  cudaMemcpy(device, host, words * sizeof(int), cudaMemcpyDefault);
  int *sum = host + words;
  if (place == Shared)
    walkShared<<<1, words, words * sizeof(int)>>>(walk, sum);
  else
    walkGlobal<<<1, 1>>>(place == Device ? device : host, walk,
                         inside ? 0 : 1L << 50, sum);
  cudaError_t status = cudaDeviceSynchronize();
  return inside ? status == cudaSuccess &&
                      *sum == (walk.start + last) * walk.turns / 2
                : status == cudaErrorIllegalAddress;
}

/// A fault ends a program's use of the device, so each walk has a process.
bool behavesAlone(Place place, Walk walk) {
  pid_t child = fork();
  if (child == 0)
    std::exit(behaves(place, walk) ? EXIT_SUCCESS : EXIT_FAILURE);
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

} // namespace

int main() {
  std::mt19937 random(1);
  auto between = [&](int least, int most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  int failures = 0;
  for (int round = 0; round < 90; ++round) {
    Walk walk = {0, between(-5, 5), between(1, 40)};
    // The last turn is at the edge, just inside or just outside.
    int beyond = walk.step != 0 && walk.turns > 1 ? between(0, 1) : 0;
    int last = walk.step < 0 ? -beyond : words - 1 + beyond;
    walk.start = last - (walk.turns - 1) * walk.step;
    if (!behavesAlone(static_cast<Place>(round % 3), walk)) {
      std::fprintf(stderr, "place %d, start %d, step %d, turns %d\n", round % 3,
                   walk.start, walk.step, walk.turns);
      ++failures;
    }
  }
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
