// Direct, indirect and recursive calls, and the calls that leave the device:
// printf and assert.

#undef NDEBUG

#include "test/conformance/Launch.cuh"

#include <unistd.h>

#include <cassert>
#include <cstdio>

using namespace wis::conformance;

#define CALLED __host__ __device__ __noinline__

using Operation = int (*)(int, int);
CALLED int plus(int a, int b) { return a + b; }
CALLED int times(int a, int b) { return a * b; }
CALLED int divisor(int a, int b) { return b ? divisor(b, a % b) : a; }
__device__ Operation operations[] = {plus, times, divisor};
__constant__ Operation chosen = times;

namespace {

struct Record {
  int8_t small;
  double real;
  uint16_t list[5];
};

CALLED Record advance(Record r, int8_t step, bool twice, float scale) {
  r.small -= step;
  r.real *= scale;
  r.list[r.list[0] % 5] += twice ? 2 * step : step;
  return r;
}

CALLED int8_t narrow(int value) { return int8_t(value); }
CALLED unsigned fibonacci(unsigned n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

CALLED unsigned descend(unsigned depth, unsigned *parent);
CALLED unsigned turn(unsigned depth, unsigned *parent) {
  return descend(depth - 1, parent) * 3;
}

/// Each frame has an array that its callee changes.
CALLED unsigned descend(unsigned depth, unsigned *parent) {
  unsigned mine[3] = {depth, parent[0], parent[1]};
  unsigned below = depth ? turn(depth, mine) : 1;
  parent[depth % 3] += below;
  return mine[0] + mine[1] * 5 + mine[2] * 7;
}

__device__ __noinline__ unsigned treeSum(unsigned *cells, unsigned count) {
  if (count == 1)
    return cells[0];
  if (threadIdx.x < count / 2)
    cells[threadIdx.x] += cells[threadIdx.x + count / 2];
  __syncthreads();
  return treeSum(cells, count / 2) * 2 + 1;
}

struct Shape {
  __host__ __device__ virtual int area() const = 0;
  int side = 0;
};
struct Square : Shape {
  __host__ __device__ int area() const override { return side * side; }
};
struct Strip : Shape {
  __host__ __device__ int area() const override { return side * 2; }
};
CALLED int measure(const Shape &shape) { return shape.area(); }

template <typename F>
std::string printed(unsigned blocks, unsigned threads, F body) {
  Capture output(STDOUT_FILENO);
  onDevice<int>(blocks, threads, body);
  CUDA(cudaDeviceSynchronize());
  return output.finish();
}

__global__ void insist(unsigned limit) {
  assert(blockIdx.x * 10 + threadIdx.x < limit);
}

} // namespace

CASE("kernel/call/direct") {
  CHECK_AS_ON_HOST(double, {
    Record first = {int8_t(i % 100), i * 0.5, {uint16_t(i), 1, 2, 3, 4}};
    Record second = advance(advance(first, -3, i % 2, 4), 20, false, 0.5f);
    return second.small + second.real + second.list[i % 5] + first.list[i % 5] +
           narrow(i);
  });
}

CASE("kernel/call/recursive") {
  CUDA(cudaDeviceSetLimit(cudaLimitStackSize, 8192));
  CHECK_AS_ON_HOST(unsigned, { return fibonacci(i % 14); });
  CHECK_AS_ON_HOST(unsigned, {
    unsigned root[3] = {i, 1, 2};
    unsigned result = descend(i % 20, root);
    return result + root[i % 20 % 3];
  });
}

CASE("kernel/call/recursive-with-barrier") {
  auto sums = onDevice<unsigned>(2, 64, [] __device__(unsigned i) {
    __shared__ unsigned cells[64];
    cells[threadIdx.x] = i;
    __syncthreads();
    return treeSum(cells, blockDim.x);
  });
  CHECK_EACH(sums, [](unsigned i) { return (2016 + i / 64 * 4096) * 64 + 63; });
}

CASE("kernel/call/through-a-table") {
  auto values = onDevice<int>(2, 64, [] __device__(int i) {
    return chosen(operations[i % 3](i, 12), 2);
  });
  const Operation onHost[] = {plus, times, divisor};
  CHECK_EACH(values, [&](int i) { return onHost[i % 3](i, 12) * 2; });
}

CASE("kernel/call/pointer-from-the-host") {
  Operation copied[3];
  CUDA(cudaMemcpyFromSymbol(copied, operations, sizeof copied));
  Operation operation = copied[1];
  auto values =
      onDevice<int>(1, 32, [=] __device__(int i) { return operation(i, 7); });
  CHECK_EACH(values, [](int i) { return i * 7; });
}

CASE("kernel/call/pointer-from-another-kernel") {
  Operation operation =
      onDevice<Operation>(1, 1, [] __device__(unsigned) { return &plus; })[0];
  auto values =
      onDevice<int>(1, 32, [=] __device__(int i) { return operation(i, 7); });
  CHECK_EACH(values, [](int i) { return i + 7; });
}

CASE("kernel/call/virtual") {
  CHECK_AS_ON_HOST(int, {
    Square square;
    Strip strip;
    square.side = strip.side = i;
    return measure(i % 3 ? static_cast<Shape &>(square) : strip);
  });
}

CASE("kernel/printf/formats") {
  std::string text = printed(1, 1, [] __device__(int zero) {
    printf("plain 100%%\n");
    printf("%d %5u|%-4x|%+03d %c %hd %#o\n", zero - 7, 42u, 255, 5, 'w',
           short(-2), 8);
    printf("%lld %llx %ld\n", -(1ll << 40), 0xabcdef0123456789ull, 5l + zero);
    printf("%f %.2e %g %8.3f|\n", 1.5f + zero, 12345.678, 1e-10, -2.0);
    printf("%s|%8s|%.2s|%p\n", zero ? "no" : "yes", "right", "cut",
           (void *)0x1234);
    return 0;
  });
  CHECK_EQ(text, "plain 100%\n"
                 "-7    42|ff  |+05 w -2 010\n"
                 "-1099511627776 abcdef0123456789 5\n"
                 "1.500000 1.23e+04 1e-10   -2.000|\n"
                 "yes|   right|cu|0x1234\n");
}

CASE("kernel/printf/result") {
  Capture output(STDOUT_FILENO);
  auto counts = onDevice<int>(
      1, 1, [] __device__(int i) { return printf("%d %f\n", i, 2.0); });
  CUDA(cudaDeviceSynchronize());
  CHECK_EQ(output.finish(), "0 2.000000\n");
  // The number of arguments, not of characters.
  CHECK_EQ(counts[0], 2);
}

CASE("kernel/printf/every-thread") {
  std::string text = printed(6, 100, [] __device__(unsigned i) {
    return i % 3 ? printf("<%u>\n", i) : printf("<%u %s>\n", i, "third");
  });
  size_t length = 0;
  for (unsigned i = 0; i < 600; ++i) {
    std::string line = '<' + std::to_string(i) + (i % 3 ? ">\n" : " third>\n");
    CHECK(text.find(line) != std::string::npos);
    length += line.size();
  }
  CHECK_EQ(text.size(), length);
}

CASE("kernel/printf/in-launch-order") {
  DeviceArray<int> results(1);
  Capture output(STDOUT_FILENO);
  std::string expected;
  for (int n = 0; n < 200; ++n) {
    collect<<<1, 1>>>(results.get(),
                      [=] __device__(unsigned) { return printf("%d,", n); });
    expected += std::to_string(n) + ',';
  }
  CUDA(cudaDeviceSynchronize());
  CHECK_EQ(output.finish(), expected);
}

CASE("kernel/assert/holds") {
  insist<<<3, 5>>>(25);
  CUDA(cudaDeviceSynchronize());
}

ISOLATED_CASE("kernel/assert/fails") {
  Capture errors(STDERR_FILENO);
  insist<<<3, 5>>>(24);
  CHECK_EQ(cudaDeviceSynchronize(), cudaErrorAssert);
  CHECK_EQ(cudaDeviceSynchronize(), cudaErrorAssert);
  std::string text = errors.finish();
  for (const char *part : {"Calls.cu:", "insist(unsigned int)",
                           "block: [2,0,0], thread: [4,0,0] Assertion "
                           "`blockIdx.x * 10 + threadIdx.x < limit` failed."})
    if (text.find(part) == std::string::npos)
      CHECK_EQ(text, part);
}
