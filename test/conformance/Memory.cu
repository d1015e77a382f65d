// Every address space, module variables, parameters and atomics.

#include "test/conformance/Launch.cuh"

#include <algorithm>

using namespace wis::conformance;

struct Link {
  char tag;
  const Link *next;
  int *value;
  const char *text;
};

__device__ int zeroed[1000];
__device__ int primes[8] = {2, 3, 5, 7, 11, 13};
__device__ double matrix[2][2] = {{0.5, -1}, {1e300, 4}};
__device__ Link tail = {'t', nullptr, &primes[5], "tail"};
__device__ Link head = {'h', &tail, primes + 2, "head"};
__device__ __align__(512) char aligned[3] = {1, 2, 3};
__device__ unsigned launches = 40;
__constant__ short table[5] = {-1, 20, -300, 4000, -5};
__constant__ int *pointerInConstant = &primes[3];
__device__ const short *pointerToConstant = &table[2];
__constant__ unsigned uploaded[15000];

namespace {

/// The compiler cannot tell which space these point to.
__device__ __noinline__ int loadGeneric(const int *pointer) { return *pointer; }
__device__ __noinline__ void storeGeneric(int *pointer, int value) {
  *pointer = value;
}
__device__ __noinline__ unsigned spaceOf(const void *p) {
  return __isGlobal(p) | __isShared(p) << 1 | __isLocal(p) << 2;
}

/// Reverses each block's elements by way of shared memory.
template <typename T>
__global__ void reverse(const T *__restrict__ in, T *__restrict__ out) {
  __shared__ T staged[64];
  staged[threadIdx.x] = in[blockIdx.x * 64 + threadIdx.x];
  __syncthreads();
  out[blockIdx.x * 64 + threadIdx.x] = staged[63 - threadIdx.x];
}

template <typename T>
void checkAccessesOf() {
  auto bytes =
      tabulate(128 * sizeof(T), [](size_t i) { return uint8_t(scramble(i)); });
  DeviceArray<uint8_t> in(bytes), out(bytes.size());
  reverse<<<2, 64>>>(reinterpret_cast<T *>(in.get()),
                     reinterpret_cast<T *>(out.get()));
  CHECK_EACH(out.read(), [&](size_t i) {
    return bytes[(i / sizeof(T) ^ 63) * sizeof(T) + i % sizeof(T)];
  });
}

__global__ void rotateShared(unsigned *out, unsigned words) {
  extern __shared__ unsigned dynamic[];
  __shared__ char fixed[13];
  if (threadIdx.x < 13)
    fixed[threadIdx.x] = threadIdx.x;
  for (unsigned k = threadIdx.x; k < words; k += blockDim.x)
    dynamic[k] = k + blockIdx.x;
  __syncthreads();
  unsigned bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  for (unsigned k = threadIdx.x; k < words; k += blockDim.x)
    out[blockIdx.x * words + k] =
        dynamic[words - 1 - k] + fixed[k % 13] + bytes;
}

void checkDynamicShared(unsigned words) {
  DeviceArray<unsigned> out(3 * words);
  rotateShared<<<3, 128, words * 4>>>(out.get(), words);
  CHECK_EACH(out.read(), [&](unsigned i) {
    return words - 1 - i % words + i / words + i % words % 13 + words * 4;
  });
}

struct Padded {
  char c;
  double d;
  short s[3];
  float4 v;
  bool flag;
};

__global__ void takeMixed(int8_t a, double b, uint16_t c, Padded p, bool d,
                          int64_t e, float f, double *out) {
  double values[] = {
      double(a), b,     double(c),      double(p.c), p.d,       double(p.s[2]),
      p.v.x,     p.v.w, double(p.flag), double(d),   double(e), f};
  out[threadIdx.x] = values[threadIdx.x];
}

template <unsigned N>
struct Words {
  unsigned at[N];
};

template <unsigned N>
__global__ void takeLarge(unsigned *out,
                          const __grid_constant__ Words<N> words) {
  for (unsigned k = threadIdx.x; k < N; k += blockDim.x)
    out[k] = k % 2 ? words.at[k]
                   : loadGeneric(reinterpret_cast<const int *>(&words.at[k]));
}

template <unsigned N>
void checkLargeParameter() {
  DeviceArray<unsigned> out(N);
  Words<N> words;
  for (unsigned round = 0; round < 2; ++round) {
    for (unsigned k = 0; k < N; ++k)
      words.at[k] = scramble(k + round);
    takeLarge<<<1, 64>>>(out.get(), words);
    CHECK_EACH(out.read(), [&](size_t k) { return words.at[k]; });
  }
}

__global__ void changeParameter(unsigned *out, Words<8> words) {
  words.at[threadIdx.x % 8] += 100;
  out[threadIdx.x] =
      words.at[threadIdx.x % 8] + words.at[(threadIdx.x + 1) % 8];
}

struct Tally {
  int sum, least, greatest;
  unsigned all, any, parity, up, down, swapped;
  unsigned long long wideSum, wideGreatest, wideParity;
  long long wideLeast;
  float floatSum;
  double doubleSum;
  unsigned short narrow[2];
};

template <typename T>
__device__ void addBySwapping(T *place, T amount) {
  for (T seen = 0, old;
       (old = atomicCAS(place, seen, T(seen + amount))) != seen;)
    seen = old;
}

__device__ __forceinline__ void tally(Tally &t, unsigned i) {
  uint64_t bits = scramble(i);
  atomicAdd(&t.sum, 3), atomicSub(&t.sum, 1);
  atomicMin(&t.least, int(bits)), atomicMax(&t.greatest, int(bits));
  atomicAnd(&t.all, ~(1u << i % 20)), atomicOr(&t.any, 1u << i % 20),
      atomicXor(&t.parity, bits);
  atomicInc(&t.up, 16), atomicDec(&t.down, 16);
  atomicAdd(&t.wideSum, bits), atomicMax(&t.wideGreatest, bits),
      atomicXor(&t.wideParity, bits);
  atomicMin(&t.wideLeast, (long long)bits);
  atomicAdd(&t.floatSum, 0.5f), atomicAdd(&t.doubleSum, 0.25);
  addBySwapping(&t.swapped, 5u),
      addBySwapping<unsigned short>(&t.narrow[i % 2], 3);
}

__device__ __noinline__ void tallyGeneric(Tally &t, unsigned i) { tally(t, i); }

enum class Space { Global, Shared, GenericGlobal, GenericShared };

__global__ void tallyIn(Space space, Tally *global) {
  __shared__ Tally shared;
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (threadIdx.x == 0)
    shared = {.all = ~0u};
  __syncthreads();
  if (space == Space::Global)
    tally(*global, i);
  else if (space == Space::Shared)
    tally(shared, i);
  else
    tallyGeneric(space == Space::GenericGlobal ? *global : shared, i);
  __syncthreads();
  if (i == 0 && (space == Space::Shared || space == Space::GenericShared))
    *global = shared;
}

void checkTally(Space space, unsigned blocks) {
  DeviceArray<Tally> result(std::vector<Tally>{{.all = ~0u}});
  tallyIn<<<blocks, 128>>>(space, result.get());
  Tally t = result.read()[0], e = {};
  unsigned n = blocks * 128;
  for (unsigned i = 0; i < n; ++i) {
    unsigned long long bits = scramble(i);
    e.least = std::min(e.least, int(bits)),
    e.greatest = std::max(e.greatest, int(bits));
    e.wideLeast = std::min(e.wideLeast, (long long)bits);
    e.wideGreatest = std::max(e.wideGreatest, bits);
    e.wideSum += bits, e.wideParity ^= bits;
  }
  CHECK_EQ(t.sum, 2 * n);
  CHECK_EQ(t.least, e.least);
  CHECK_EQ(t.greatest, e.greatest);
  CHECK_EQ(t.all, 0xfff00000);
  CHECK_EQ(t.any, 0xfffff);
  CHECK_EQ(t.parity, unsigned(e.wideParity));
  CHECK_EQ(t.up, n % 17);
  CHECK_EQ(t.down, (17 - n % 17) % 17);
  CHECK_EQ(t.swapped, 5 * n);
  CHECK_EQ(t.wideSum, e.wideSum);
  CHECK_EQ(t.wideGreatest, e.wideGreatest);
  CHECK_EQ(t.wideParity, e.wideParity);
  CHECK_EQ(t.wideLeast, e.wideLeast);
  CHECK_EQ(t.floatSum, n * 0.5f);
  CHECK_EQ(t.doubleSum, n * 0.25);
  CHECK_EQ(t.narrow[0], n / 2 * 3);
  CHECK_EQ(t.narrow[1], n / 2 * 3);
}

} // namespace

CASE("kernel/memory/widths-and-vectors") {
  checkAccessesOf<char>();
  checkAccessesOf<uchar4>();
  checkAccessesOf<short4>();
  checkAccessesOf<float2>();
  checkAccessesOf<int3>();
  checkAccessesOf<float4>();
  checkAccessesOf<double2>();
}

CASE("kernel/memory/cache-hints") {
  DeviceArray<int> data(tabulate(128, [](int i) { return i; }));
  int *p = data.get();
  auto sums = onDevice<int>(1, 64, [=] __device__(unsigned i) {
    int sum = __ldg(p + i) + __ldcg(p + i) + __ldcs(p + i) + __ldlu(p + i) +
              __ldcv(p + i);
    __stwt(p + 64 + i, sum);
    return *static_cast<volatile int *>(p + 64 + i);
  });
  CHECK_EACH(sums, [](int i) { return 5 * i; });
}

CASE("kernel/memory/local") {
  CHECK_AS_ON_HOST(unsigned, {
    unsigned words[700];
    uint8_t bytes[37];
    for (unsigned k = 0; k < 700; ++k)
      words[k] = bytes[k % 37] = k * i;
    for (unsigned k = 0; k < 50; ++k)
      words[scramble(k + i) % 700] +=
          words[scramble(k) % 700] + bytes[(k + i) % 37];
    return words[scramble(i + 7) % 700];
  });
}

CASE("kernel/memory/generic") {
  DeviceArray<int> data(128);
  int *global = data.get();
  auto values = onDevice<int>(2, 64, [=] __device__(unsigned i) {
    __shared__ int shared[64];
    int local[4] = {};
    int *places[] = {global + i, shared + threadIdx.x, local + i % 4};
    shared[threadIdx.x] = 0;
    storeGeneric(places[i % 3], i + 1);
    int direct = global[i] + 2 * shared[threadIdx.x] + 3 * local[i % 4];
    return direct * 1000 + loadGeneric(places[i % 3]) * 8 +
           int(spaceOf(places[i % 3]));
  });
  CHECK_EACH(values, [](int i) {
    return (i + 1) * ((i % 3 + 1) * 1000 + 8) + (1 << i % 3);
  });
}

CASE("kernel/memory/address-conversion") {
  auto values = onDevice<int>(1, 64, [] __device__(unsigned i) {
    __shared__ int shared[64];
    unsigned offset = __cvta_generic_to_shared(shared + i);
    asm volatile("st.shared.u32 [%0], %1;" ::"r"(offset), "r"(i * 3)
                 : "memory");
    __syncthreads();
    return loadGeneric(static_cast<int *>(
        __cvta_shared_to_generic(offset + 4 * ((i ^ 1) - i))));
  });
  CHECK_EACH(values, [](int i) { return (i ^ 1) * 3; });
}

CASE("kernel/memory/constant") {
  auto words = tabulate(15000, [](size_t i) { return unsigned(scramble(i)); });
  auto read = [] __device__(unsigned i) {
    return uploaded[i] + uploaded[14999] + table[i % 5] +
           loadGeneric(reinterpret_cast<int *>(uploaded) + i / 2);
  };
  const short known[] = {-1, 20, -300, 4000, -5};
  for (int round = 0; round < 2; ++round) {
    std::ranges::reverse(words);
    CUDA(cudaMemcpyToSymbol(uploaded, words.data(), sizeof uploaded));
    CHECK_EACH(onDevice<unsigned>(150, 100, read), [&](size_t i) {
      return words[i] + words[14999] + known[i % 5] + words[i / 2];
    });
  }
}

CASE("kernel/memory/dynamic-shared") {
  checkDynamicShared(1);
  checkDynamicShared(777);
  CUDA(cudaFuncSetAttribute(
      rotateShared, cudaFuncAttributeMaxDynamicSharedMemorySize, 60 << 10));
  checkDynamicShared(15 << 10);
}

CASE("kernel/memory/pinned") {
  int *pinned = nullptr;
  CUDA(cudaMallocHost(&pinned, 256 * sizeof(int)));
  for (int i = 0; i < 256; ++i)
    pinned[i] = i;
  auto old =
      onDevice<int>(2, 128, [=] __device__(unsigned i) { return pinned[i]++; });
  CHECK_EACH(old, [](int i) { return i; });
  CHECK_EACH(std::vector<int>(pinned, pinned + 256),
             [](int i) { return i + 1; });
  CUDA(cudaFreeHost(pinned));
}

CASE("kernel/globals/initialisers") {
  auto values = onDevice<double>(1, 1000, [] __device__(unsigned i) {
    volatile uintptr_t address = reinterpret_cast<uintptr_t>(aligned);
    return i < 4 ? matrix[i / 2][i % 2]
                 : zeroed[i] + primes[i % 8] + aligned[i % 3] + address % 512;
  });
  const double cells[] = {0.5, -1, 1e300, 4}, known[8] = {2, 3, 5, 7, 11, 13};
  CHECK_EACH(values, [&](size_t i) {
    return i < 4 ? cells[i] : known[i % 8] + i % 3 + 1;
  });
}

CASE("kernel/globals/relocations") {
  auto values = onDevice<int>(1, 8, [] __device__(unsigned i) {
    int found[] = {*head.value,        *head.next->value,  head.next->tag,
                   head.text[1],       head.next->text[3], !head.next->next,
                   *pointerInConstant, *pointerToConstant};
    return found[i];
  });
  CHECK_EQ(values, std::vector<int>{5, 13, 't', 'e', 'l', 1, 7, -300});

  Link copy;
  void *address = nullptr;
  CUDA(cudaMemcpyFromSymbol(&copy, head, sizeof copy));
  CUDA(cudaGetSymbolAddress(&address, tail));
  CHECK_EQ(copy.next, address);
}

CASE("kernel/globals/shared-by-kernels") {
  CHECK_EQ(onDevice<unsigned>(
               1, 1, [] __device__(unsigned) { return launches++; })[0],
           40);
  CHECK_EQ(onDevice<unsigned>(
               1, 1, [] __device__(unsigned) { return launches *= 2; })[0],
           82);
  unsigned value = 0;
  CUDA(cudaMemcpyFromSymbol(&value, launches, sizeof value));
  CHECK_EQ(value, 82);
}

CASE("kernel/parameters/mixed") {
  DeviceArray<double> out(12);
  Padded padded = {'x', 2.5, {1, 2, -3}, {4, 5, 6, 7}, true};
  takeMixed<<<1, 12>>>(-8, 1e100, 65535, padded, true, -(1ll << 40), 0.125f,
                       out.get());
  CHECK_EQ(out.read(), std::vector<double>{-8, 1e100, 65535, 'x', 2.5, -3, 4, 7,
                                           1, 1, -0x1p40, 0.125});
}

CASE("kernel/parameters/4-kib") { checkLargeParameter<1022>(); }
CASE("kernel/parameters/32-kb") { checkLargeParameter<8000>(); }

CASE("kernel/parameters/private-copy") {
  DeviceArray<unsigned> out(64);
  changeParameter<<<1, 64>>>(out.get(), {{0, 1, 2, 3, 4, 5, 6, 7}});
  CHECK_EACH(out.read(), [](unsigned i) { return i % 8 + 100 + (i + 1) % 8; });
}

CASE("kernel/atomics/global") { checkTally(Space::Global, 12); }
CASE("kernel/atomics/shared") { checkTally(Space::Shared, 1); }
CASE("kernel/atomics/generic-global") { checkTally(Space::GenericGlobal, 12); }
CASE("kernel/atomics/generic-shared") { checkTally(Space::GenericShared, 1); }

CASE("kernel/atomics/old-values") {
  DeviceArray<unsigned> cells(2);
  unsigned *p = cells.get();
  auto tickets = onDevice<unsigned>(
      64, 64, [=] __device__(unsigned) { return atomicAdd(p, 1); });
  auto evicted = onDevice<unsigned>(
      64, 64, [=] __device__(unsigned i) { return atomicExch(p + 1, i + 1); });
  evicted.push_back(cells.read()[1]);
  for (auto *values : {&tickets, &evicted}) {
    std::ranges::sort(*values);
    CHECK_EACH(*values, [](unsigned i) { return i; });
  }
}
