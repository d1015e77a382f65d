// Does one thing that the lit tests of the client watch from outside. It is
// built with per-thread default streams.

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <filesystem>
#include <map>
#include <string>

namespace {

__global__ void greet(int lines) {
  for (int line = 0; line != lines; ++line)
    printf("%s %d of %.1f\n", "line", line, double(lines));
}
__global__ void insist(int value) { assert(threadIdx.x != value); }
__global__ void stray(int *address) {
  if (blockIdx.x == 2 && threadIdx.x == 5)
    *address = 1;
}
__global__ void increment(int *value) { ++*value; }

void report(const char *what, cudaError_t error) {
  std::printf("%s: %s\n", what, cudaGetErrorName(error));
  std::fflush(stdout);
}

/// Counts to `times` on the device.
int count(int times) {
  int *value = nullptr;
  int result = -1;
  cudaMalloc(&value, sizeof(int));
  cudaMemset(value, 0, sizeof(int));
  for (int i = 0; i != times; ++i)
    increment<<<1, 1>>>(value);
  cudaMemcpy(&result, value, sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(value);
  return result;
}

template <typename Body>
void inChild(Body body) {
  std::fflush(stdout);
  if (fork() == 0) {
    body();
    std::exit(0);
  }
  wait(nullptr);
}

void idle() {
  std::printf("threads: %td\n",
              std::distance(
                  std::filesystem::directory_iterator("/proc/self/task"), {}));
}

void forks() {
  inChild([] { std::printf("early child: %d\n", count(1)); });
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  std::printf("parent: %d\n", count(2));
  inChild([&] {
    report("the parent's stream", cudaStreamSynchronize(stream));
    std::printf("late child: %d\n", count(3));
  });
  report("its own stream", cudaStreamSynchronize(stream));
  std::printf("parent: %d\n", count(4));
}

void print() {
  report("limit", cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 4096));
  // Together these go round the buffer several times.
  for (int round = 0; round != 5; ++round) {
    greet<<<1, 1>>>(50);
    cudaDeviceSynchronize();
  }
  report("late limit", cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 8192));
  greet<<<1, 1>>>(1000);
  report("overflow", cudaDeviceSynchronize());
}

void failAssertion() {
  insist<<<1, 8>>>(3);
  report("assert", cudaDeviceSynchronize());
}

void fault() {
  stray<<<4, 8>>>(reinterpret_cast<int *>(0xbad0));
  report("first", cudaDeviceSynchronize());
  report("second", cudaDeviceSynchronize());
}

void unsupported() {
  cudaIpcMemHandle_t handle;
  report("first", cudaIpcGetMemHandle(&handle, nullptr));
  report("second", cudaIpcGetMemHandle(&handle, nullptr));
}

void devices() {
  int visible = -1;
  report("count", cudaGetDeviceCount(&visible));
  std::printf("devices: %d\n", visible);
}

void plugin() {
  for (int round = 0; round != 3; ++round) {
    void *library = dlopen(std::getenv("PLUGIN"), RTLD_NOW);
    int value = reinterpret_cast<int (*)()>(dlsym(library, "bump"))();
    size_t free, total;
    cudaMemGetInfo(&free, &total);
    std::printf("value %d, free %zu\n", value, free);
    dlclose(library);
  }
}

void nullStream() {
  unsigned long long null, own;
  cudaStreamGetId(nullptr, &null);
  cudaStreamGetId(cudaStreamPerThread, &own);
  std::printf("the null stream is %s\n",
              null == own ? "the thread's" : "shared");
}

} // namespace

int main(int count, char **arguments) {
  const std::map<std::string, void (*)()> actions = {
      {"idle", idle},
      {"fork", forks},
      {"print", print},
      {"assert", failAssertion},
      {"fault", fault},
      {"unsupported", unsupported},
      {"devices", devices},
      {"plugin", plugin},
      {"null-stream", nullStream}};
  for (int i = 1; i < count; ++i)
    actions.at(arguments[i])();
}
