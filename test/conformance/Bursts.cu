// Long runs of small launches, each of which needs the one before it. A device
// may batch and overlap them, but order and visibility must be those of one
// launch at a time.

#include "test/conformance/Launch.cuh"

using namespace wis::conformance;

__device__ unsigned carried;
__constant__ unsigned setting;

namespace {

constexpr unsigned cells = 256;

enum Kind { Plain, ReadOnly, Staged, LateWrite, EarlyExit, Atomic, kinds };

/// Each cell depends on a cell that another block wrote, so no lost or stale
/// step goes unseen.
__host__ __device__ unsigned source(unsigned i, unsigned key) {
  return (i + key) % cells;
}
__host__ __device__ unsigned next(unsigned value, unsigned key, Kind kind) {
  return (value ^ value >> 15) * 0x2c1b3c6d + key + kind;
}

template <Kind kind>
__global__ void step(const unsigned *__restrict__ in,
                     unsigned *__restrict__ out, unsigned key) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (kind == EarlyExit && i >= cells)
    return;
  const unsigned *from = in + source(i, key);
  unsigned value = kind == ReadOnly ? __ldg(from)
                   : kind == Plain  ? __ldca(from)
                                    : *from;
  if constexpr (kind == Staged) {
    extern __shared__ unsigned staged[];
    staged[threadIdx.x ^ 1] = value;
    __syncthreads();
    value = static_cast<volatile unsigned *>(staged)[threadIdx.x ^ 1];
  }
  if (kind == LateWrite && i == key % cells)
    __nanosleep(20000);
  if (kind == Atomic)
    atomicExch(out + i, next(value, key, kind));
  else
    out[i] = next(value, key, kind);
}

/// Two buffers that steps write in turn, and the host's account of the newer
/// one.
class Chain {
public:
  explicit Chain(cudaStream_t stream = nullptr) : stream(stream) {}

  void launch(Kind kind, unsigned key, unsigned threads = 64) {
    constexpr decltype(&step<Plain>) kernels[] = {
        step<Plain>,     step<ReadOnly>,  step<Staged>,
        step<LateWrite>, step<EarlyExit>, step<Atomic>};
    unsigned blocks = cells / threads + (kind == EarlyExit ? key % 3 : 0);
    unsigned *in = current();
    flipped = !flipped;
    kernels
        [kind]<<<blocks, threads, kind == Staged ? threads * 4 : 0, stream>>>(
            in, current(), key);
    model = tabulate(cells, [&](unsigned i) {
      return next(model[source(i, key)], key, kind);
    });
  }

  void launchAny(unsigned seed) {
    uint64_t bits = scramble(seed);
    launch(Kind(bits % kinds), bits >> 32, 32 << (bits >> 8) % 4);
  }

  unsigned *current() const { return (flipped ? second : first).get(); }

  void check() const {
    CUDA(cudaStreamSynchronize(stream));
    CHECK_EQ((flipped ? second : first).read(), model);
  }

  cudaStream_t stream;
  std::vector<unsigned> model = tabulate(cells, [](unsigned i) { return i; });

private:
  DeviceArray<unsigned> first{model}, second{cells};
  bool flipped = false;
};

struct Stream {
  Stream() { CUDA(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking)); }
  ~Stream() { cudaStreamDestroy(handle); }
  cudaStream_t handle;
};

__global__ void writeLate(unsigned *cell, unsigned value) {
  __nanosleep(20000);
  *cell = value;
}
__global__ void write(unsigned *cell, unsigned value) { *cell = value; }
__global__ void copyLate(const volatile unsigned *from, unsigned *to) {
  __nanosleep(20000);
  *to = *from;
}
__global__ void nothing() {}
__global__ void carry(unsigned *out) { *out = carried = carried * 3 + setting; }

template <unsigned N>
struct Terms {
  unsigned at[N];
};
template <unsigned N>
__global__ void fold(unsigned *cell, Terms<N> terms) {
  *cell = *cell * 31 + terms.at[0] + terms.at[N - 1];
}
template <unsigned N>
void launchFold(unsigned *cell, unsigned &model, unsigned key) {
  Terms<N> terms = {{key}};
  terms.at[N - 1] = key * 7;
  fold<<<1, 1>>>(cell, terms);
  model = model * 31 + terms.at[0] + terms.at[N - 1];
}

} // namespace

CASE("burst/one-kernel") {
  for (Kind kind : {Plain, ReadOnly}) {
    Chain chain;
    for (unsigned n = 0; n < 5000; ++n)
      chain.launch(kind, n * 77);
    chain.check();
  }
}

CASE("burst/repeating-pattern") {
  Chain chain;
  for (unsigned n = 0; n < 5000; ++n)
    chain.launch(Kind(n % kinds), scramble(n));
  chain.check();
}

CASE("burst/random-kernels-and-shapes") {
  Chain chain;
  for (unsigned n = 0; n < 5000; ++n)
    chain.launchAny(n);
  chain.check();
}

CASE("burst/every-length") {
  Chain chain;
  for (unsigned length = 1; length < 140; length += 1 + length / 40) {
    for (unsigned n = 0; n < length; ++n)
      chain.launch(Kind(n % 3), length * 1000 + n);
    chain.check();
  }
}

// The slow kernels keep the device behind the host, so that a backlog forms
// whatever its speed.
CASE("burst/behind-a-backlog") {
  Chain chain;
  DeviceArray<unsigned> cell(1);
  for (unsigned round = 0; round < 4; ++round) {
    collect<<<1, 1>>>(cell.get(), [] __device__(unsigned) {
      for (int k = 0; k < 40; ++k)
        __nanosleep(1000000);
      return 0u;
    });
    for (unsigned n = 0; n < 900; ++n)
      round % 2 ? chain.launchAny(n + round * 900)
                : chain.launch(ReadOnly, scramble(n + round));
  }
  chain.check();
}

CASE("burst/write-after-read-and-write") {
  constexpr unsigned rounds = 500;
  DeviceArray<unsigned> cell(1), seen(rounds);
  for (unsigned n = 0; n < rounds; ++n) {
    writeLate<<<1, 1>>>(cell.get(), ~0u);
    // A kernel that touches nothing still passes the order on.
    if (n % 2)
      nothing<<<1, 1>>>();
    write<<<1, 1>>>(cell.get(), n);
    copyLate<<<1, 1>>>(cell.get(), seen.get() + n);
    write<<<1, 1>>>(cell.get(), ~1u);
  }
  CHECK_EACH(seen.read(), [](unsigned n) { return n; });
}

CASE("burst/parameter-sizes") {
  DeviceArray<unsigned> cell(1);
  unsigned model = 0;
  constexpr decltype(&launchFold<1>) launchers[] = {
      launchFold<1>, launchFold<30>, launchFold<1000>};
  for (unsigned n = 0; n < 4000; ++n)
    launchers[scramble(n / 5) % 3](cell.get(), model, n);
  CHECK_EQ(cell.read()[0], model);
}

CASE("burst/between-copies") {
  Stream stream;
  Chain chain(stream.handle);
  DeviceArray<unsigned> snapshots(100);
  std::vector<unsigned> expected;
  for (unsigned n = 0; n < 100; ++n) {
    for (unsigned k = 0; k < n % 40; ++k)
      chain.launchAny(n * 40 + k);
    CUDA(cudaMemcpyAsync(snapshots.get() + n, chain.current() + n, 4,
                         cudaMemcpyDeviceToDevice, chain.stream));
    expected.push_back(chain.model[n]);
    CUDA(cudaMemsetAsync(chain.current() + n, 1, 4, chain.stream));
    chain.model[n] = 0x01010101;
    CUDA(cudaMemcpyAsync(chain.current() + n + 1, &n, 4, cudaMemcpyHostToDevice,
                         chain.stream));
    chain.model[n + 1] = n;
  }
  chain.check();
  CHECK_EQ(snapshots.read(), expected);
}

CASE("burst/module-variables") {
  DeviceArray<unsigned> out(2000);
  for (unsigned n = 0; n < out.size(); ++n) {
    if (n % 50 == 0)
      CUDA(cudaMemcpyToSymbolAsync(setting, &n, sizeof n));
    carry<<<1, 1>>>(out.get() + n);
  }
  unsigned model = 0;
  CHECK_EACH(out.read(),
             [&](unsigned n) { return model = model * 3 + n / 50 * 50; });
}

CASE("burst/independent-streams") {
  Stream streams[3];
  Chain chains[] = {Chain(streams[0].handle), Chain(streams[1].handle),
                    Chain(streams[2].handle)};
  for (unsigned n = 0; n < 6000; ++n)
    chains[scramble(n / 20) % 3].launchAny(n);
  for (const Chain &chain : chains)
    chain.check();
}

CASE("burst/handed-between-streams") {
  Stream streams[2];
  cudaEvent_t event;
  CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  Chain chain(streams[0].handle);
  for (unsigned round = 1; round < 80; ++round) {
    for (unsigned n = 0; n < round; ++n)
      chain.launchAny(round * 100 + n);
    CUDA(cudaEventRecord(event, chain.stream));
    chain.stream = streams[round % 2].handle;
    CUDA(cudaStreamWaitEvent(chain.stream, event));
  }
  chain.check();
  CUDA(cudaEventDestroy(event));
}

ISOLATED_CASE("burst/stops-at-a-fault") {
  unsigned *pinned = nullptr;
  CUDA(cudaMallocHost(&pinned, 2 * sizeof(unsigned)));
  pinned[0] = pinned[1] = 0;
  for (unsigned n = 1; n <= 600; ++n)
    write<<<1, 1>>>(n < 300 ? pinned : n == 300 ? nullptr : pinned + 1, n);
  CHECK_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
  CHECK_EQ(pinned[0], 299);
  CHECK_EQ(pinned[1], 0);
}
