// Arithmetic, conversions and control flow as nvcc compiles them. The
// differential tests cover single instructions.

#include "test/conformance/Launch.cuh"

#include <cmath>
#include <cstring>
#include <limits>

using namespace wis::conformance;

namespace {

/// Makes a hash of values, in which all NaNs are alike.
struct Hash {
  uint64_t state = 0;

  template <typename... T>
  __host__ __device__ Hash &add(T... values) {
    (addOne(values), ...);
    return *this;
  }

  template <typename T>
  __host__ __device__ void addOne(T value) {
    uint64_t bits = 0;
    if (value == value)
      memcpy(&bits, &value, sizeof value);
    state = scramble(state ^ bits);
  }
};

template <typename T>
__host__ __device__ uint64_t integerOperators(unsigned i) {
  constexpr unsigned width = 8 * sizeof(T);
  T a = T(scramble(i)), b = T(T(scramble(~i)) >> i % width);
  uint64_t wideA = a, wideB = b;
  Hash hash;
  hash.add(T(wideA + wideB), T(wideA - wideB), T(wideA * wideB), T(0 - wideA),
           T(~a));
  hash.add(T(a & b), T(a | b), T(a ^ b), T(wideA << i % width),
           T(a >> i / 3 % width));
  hash.add(a < b, a >= b, a == b, a < b ? a : b, a > b ? a : b, T(a / 7),
           T(a % 10), T(a / 16));
  if (b != 0 && b != T(-1))
    hash.add(T(a / b), T(a % b));
  return hash.add(int8_t(a), uint16_t(a), int64_t(a), float(a), double(a))
      .state;
}

/// Any bit pattern, or a number of a moderate size.
template <typename T>
__host__ __device__ T someFloat(unsigned i) {
  uint64_t bits = scramble(i);
  T value;
  memcpy(&value, &bits, sizeof value);
  return i % 4 == 0 ? value : T(int32_t(bits)) / T(1u << i % 31);
}

template <typename T>
__host__ __device__ uint64_t floatOperators(unsigned i) {
  T a = someFloat<T>(i), b = someFloat<T>(i * 3 + 1000),
    c = someFloat<T>(i + 5000);
  Hash hash;
  hash.add(a + b, a - b, a * b, a / b, -a, fma(a, b, c), sqrt(a), fabs(a),
           copysign(a, b));
  hash.add(floor(a), ceil(a), trunc(a), rint(a), round(a), fmod(a, b), float(a),
           double(a));
  hash.add(a < b, a >= b, a != b, !(a > b));
  if (a == a && b == b)
    hash.add(fmin(a, b), fmax(a, b));
  if (fabs(a) < 2e9f)
    hash.add(int32_t(a), int64_t(a), uint32_t(fabs(a)), uint64_t(fabs(a)));
  return hash.state;
}

constexpr unsigned mathFunctions = 10;

template <typename T>
__host__ __device__ T mathFunction(unsigned i) {
  T x = T(i / mathFunctions + 1) / 8;
  switch (i % mathFunctions) {
  case 0:
    return sin(x);
  case 1:
    // A large argument takes the slow reduction, with its table and its local
    // array.
    return cos(x * T(1 << 30) * 1024);
  case 2:
    return exp(-x);
  case 3:
    return log(x);
  case 4:
    return pow(x, T(2.5));
  case 5:
    return atan2(x, T(3));
  case 6:
    return tanh(x);
  case 7:
    return erf(x);
  case 8:
    return cbrt(x);
  default:
    return asinh(x);
  }
}

template <typename T>
void checkMathLibrary() {
  auto values = onDevice<T>(
      5, 128, [] __device__(unsigned i) { return mathFunction<T>(i); });
  for (unsigned i = 0; i < values.size(); ++i) {
    T expected = mathFunction<T>(i);
    if (!(fabs(values[i] - expected) <=
          8 * std::numeric_limits<T>::epsilon() * fabs(expected)))
      CHECK_EQ(values[i], expected);
  }
}

struct Position {
  dim3 thread, block, blockSize, gridSize;
  unsigned lane, warpWidth, lanesBelow;
};

__global__ void recordPosition(Position *positions) {
  unsigned block =
      (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  unsigned thread =
      (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  Position mine{threadIdx, blockIdx,           blockDim, gridDim,
                0,         unsigned(warpSize), 0};
  asm("mov.u32 %0, %%laneid; mov.u32 %1, %%lanemask_lt;"
      : "=r"(mine.lane), "=r"(mine.lanesBelow));
  positions[block * blockDim.x * blockDim.y * blockDim.z + thread] = mine;
}

std::vector<unsigned> parts(dim3 d) { return {d.x, d.y, d.z}; }

} // namespace

CASE("kernel/integer/narrow") {
  CHECK_AS_ON_HOST(uint64_t, {
    return integerOperators<int8_t>(i) + integerOperators<uint8_t>(i) +
           integerOperators<int16_t>(i) + integerOperators<uint16_t>(i);
  });
}

CASE("kernel/integer/32") {
  CHECK_AS_ON_HOST(uint64_t, {
    return integerOperators<int32_t>(i) + integerOperators<uint32_t>(i);
  });
}

CASE("kernel/integer/64") {
  CHECK_AS_ON_HOST(uint64_t, {
    return integerOperators<int64_t>(i) + integerOperators<uint64_t>(i);
  });
}

CASE("kernel/integer/128") {
  CHECK_AS_ON_HOST(uint64_t, {
    using Wide = unsigned __int128;
    Wide a = Wide(scramble(i)) * scramble(~i), b = (a * a >> i % 128) | 1;
    Wide mixed =
        (a + b) ^ (a - b) << i % 67 ^ a / b ^ a % b ^ Wide(__int128(a) >> 70);
    return Hash().add(uint64_t(mixed), uint64_t(mixed >> 64), a < b).state;
  });
}

CASE("kernel/integer/intrinsics") {
  auto hashes = onDevice<uint64_t>(4, 64, [] __device__(unsigned i) {
    uint64_t wide = scramble(i) >> i % 64 | 1;
    unsigned a = scramble(i + 300) | 256, b = scramble(i + 600);
    Hash hash;
    hash.add(__popc(a), __popcll(wide), __clz(a), __clzll(wide), __ffs(a),
             __brev(a));
    hash.add(__umulhi(a, b), __mulhi(a, b), __umul64hi(wide, ~wide),
             __byte_perm(a, b, 0x0145));
    return hash.add(__funnelshift_l(a, b, i), __usad(a, b, i), __umul24(a, b))
        .state;
  });
  CHECK_EACH(hashes, [](unsigned i) {
    uint64_t wide = scramble(i) >> i % 64 | 1;
    unsigned a = scramble(i + 300) | 256, b = scramble(i + 600), reversed = 0;
    for (unsigned bit = 0; bit < 32; ++bit)
      reversed |= (a >> bit & 1) << (31 - bit);
    Hash hash;
    hash.add(__builtin_popcount(a), __builtin_popcountll(wide),
             __builtin_clz(a), __builtin_clzll(wide), __builtin_ffs(a),
             reversed);
    hash.add(unsigned(uint64_t(a) * b >> 32),
             int(int64_t(int(a)) * int(b) >> 32),
             uint64_t((unsigned __int128)wide * ~wide >> 64),
             (__builtin_bswap32(a) & 0xffff0000) | __builtin_bswap16(b));
    hash.add(unsigned((uint64_t(b) << 32 | a) << i % 32 >> 32),
             (a > b ? a - b : b - a) + i, (a & 0xffffff) * (b & 0xffffff));
    return hash.state;
  });
}

CASE("kernel/float/32") {
  CHECK_AS_ON_HOST(uint64_t, { return floatOperators<float>(i); });
}

CASE("kernel/float/64") {
  CHECK_AS_ON_HOST(uint64_t, { return floatOperators<double>(i); });
}

CASE("kernel/float/library-32") { checkMathLibrary<float>(); }
CASE("kernel/float/library-64") { checkMathLibrary<double>(); }

CASE("kernel/control/divergent-loops") {
  CHECK_AS_ON_HOST(unsigned, {
    unsigned steps = 0;
    for (uint64_t n = i + 1; n != 1; ++steps) {
      if (n % 5 == 0 && steps > 90)
        return ~steps;
      if (n % 2 == 0) {
        n /= 2;
        continue;
      }
      for (unsigned k = 0; k < n % 4; ++k)
        if ((steps += k) % 61 == 60)
          break;
      n = 3 * n + 1;
    }
    return steps;
  });
}

CASE("kernel/control/irreducible") {
  CHECK_AS_ON_HOST(uint64_t, {
    uint64_t x = i;
    unsigned left = i % 23;
    if (i % 3 == 0)
      goto second;
  first:
    x = scramble(x);
    if (left-- == 0)
      return x;
    if (x % 4 == 0)
      goto first;
  second:
    x += x >> 7;
    if (left-- == 0)
      return ~x;
    if (x % 2 == 0)
      goto second;
    goto first;
  });
}

CASE("kernel/geometry/three-dimensions") {
  const dim3 grid(3, 4, 2), block(5, 3, 7);
  constexpr unsigned threads = 5 * 3 * 7;
  DeviceArray<Position> positions(24 * threads);
  recordPosition<<<grid, block>>>(positions.get());
  unsigned i = 0;
  for (const Position &p : positions.read()) {
    unsigned t = i % threads, b = i++ / threads;
    CHECK_EQ(parts(p.thread), parts({t % 5, t / 5 % 3, t / 15}));
    CHECK_EQ(parts(p.block), parts({b % 3, b / 3 % 4, b / 12}));
    CHECK_EQ(parts(p.blockSize), parts(block));
    CHECK_EQ(parts(p.gridSize), parts(grid));
    CHECK_EQ(p.lane, t % 32);
    CHECK_EQ(p.lanesBelow, (1u << t % 32) - 1);
    CHECK_EQ(p.warpWidth, 32);
  }
  int hostsWarpSize = 0;
  CUDA(cudaDeviceGetAttribute(&hostsWarpSize, cudaDevAttrWarpSize, 0));
  CHECK_EQ(hostsWarpSize, 32);
}

CASE("kernel/geometry/extremes") {
  auto number = [] __device__(unsigned i) { return i; };
  CHECK_EACH(onDevice<unsigned>(70000, 1, number),
             [](unsigned i) { return i; });
  CHECK_EACH(onDevice<unsigned>(3, 1024, number), [](unsigned i) { return i; });
}
