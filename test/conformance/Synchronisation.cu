// Barriers, warp collectives, and threads and blocks that wait for each other.

#include "test/conformance/Launch.cuh"

using namespace wis::conformance;

namespace {

/// The lanes of a warp for which `test` holds.
template <typename F>
unsigned lanesWhere(F test) {
  unsigned mask = 0;
  for (unsigned lane = 0; lane < 32; ++lane)
    mask |= unsigned(test(lane)) << lane;
  return mask;
}

__device__ __noinline__ unsigned passOn(unsigned *ring, unsigned value) {
  ring[threadIdx.x] = value;
  __syncthreads();
  value = ring[(threadIdx.x + 33) % blockDim.x];
  __syncthreads();
  return value;
}

__device__ __noinline__ unsigned warpSum(unsigned value) {
  for (int distance = 16; distance; distance /= 2)
    value += __shfl_xor_sync(allLanes, value, distance);
  return value;
}

/// Adds one to `cells[1]` under the lock in `cells[0]`, and returns what it
/// held.
__device__ __forceinline__ unsigned countUnderLock(unsigned *cells) {
  while (atomicCAS(cells, 0, 1) != 0) {
  }
  __threadfence();
  volatile unsigned *count = cells + 1;
  unsigned old = *count;
  *count = old + 1;
  __threadfence();
  atomicExch(cells, 0);
  return old;
}

void checkDistinct(const std::vector<unsigned> &tickets) {
  std::vector<unsigned> uses(tickets.size());
  for (unsigned ticket : tickets) {
    CHECK(ticket < uses.size());
    CHECK_EQ(++uses[ticket], 1);
  }
}

__global__ void exitEarly(unsigned *out, unsigned staying) {
  __shared__ unsigned values[256];
  if (threadIdx.x >= staying)
    return;
  values[threadIdx.x] = threadIdx.x + 1;
  __syncthreads();
  out[threadIdx.x] = values[staying - 1 - threadIdx.x];
}

__device__ __noinline__ void exitIf(bool leaves) {
  if (leaves)
    asm volatile("exit;");
}

} // namespace

CASE("kernel/barrier/scan") {
  auto sums = onDevice<unsigned>(3, 1000, [] __device__(unsigned i) {
    __shared__ unsigned sums[1000];
    unsigned t = threadIdx.x;
    sums[t] = t + 1;
    for (unsigned step = 1; step < blockDim.x; step *= 2) {
      __syncthreads();
      unsigned earlier = t >= step ? sums[t - step] : 0;
      __syncthreads();
      sums[t] += earlier;
    }
    return sums[t];
  });
  CHECK_EACH(sums,
             [](unsigned i) { return (i % 1000 + 1) * (i % 1000 + 2) / 2; });
}

CASE("kernel/barrier/reductions") {
  auto values = onDevice<int>(2, 100, [] __device__(unsigned i) {
    return __syncthreads_count(i % 4 == 0) * 4 +
           !!__syncthreads_and(i != 7) * 2 + !!__syncthreads_or(i == 99);
  });
  CHECK_EACH(values, [](int i) { return i < 100 ? 101 : 102; });
}

CASE("kernel/barrier/in-a-function") {
  auto values = onDevice<unsigned>(2, 96, [] __device__(unsigned i) {
    __shared__ unsigned ring[96];
    return passOn(ring, passOn(ring, i) * 2);
  });
  CHECK_EACH(values,
             [](unsigned i) { return (i / 96 * 96 + (i + 66) % 96) * 2; });
}

CASE("kernel/barrier/after-exits") {
  for (unsigned staying : {64, 45, 1}) {
    DeviceArray<unsigned> out(256);
    exitEarly<<<1, 256>>>(out.get(), staying);
    CHECK_EACH(out.read(),
               [&](unsigned i) { return i < staying ? staying - i : 0; });
  }
}

CASE("kernel/barrier/after-exits-in-a-function") {
  auto counts = onDevice<int>(2, 96, [] __device__(unsigned i) {
    exitIf(threadIdx.x >= 32 && threadIdx.x < 64);
    return __syncthreads_count(1);
  });
  CHECK_EACH(counts, [](unsigned i) { return i / 32 % 3 == 1 ? 0 : 64; });
}

// The same condition on both sides invites an optimiser to give each path a
// barrier of its own.
CASE("kernel/barrier/between-like-branches") {
  auto values = onDevice<unsigned>(2, 64, [] __device__(unsigned i) {
    __shared__ volatile unsigned cells[64];
    unsigned sum = 0, t = threadIdx.x;
    for (unsigned round = 0; round < blockDim.x / 16; ++round) {
      bool writes = (t + round) % 2;
      if (writes)
        cells[t] = t + round;
      __syncthreads();
      if (!writes)
        sum += cells[t ^ 33];
      __syncthreads();
    }
    return sum;
  });
  CHECK_EACH(values,
             [](unsigned i) { return 2 * (i % 64 ^ 33) + (i % 2 ? 4 : 2); });
}

CASE("kernel/barrier/from-two-places") {
  auto values = onDevice<unsigned>(1, 64, [] __device__(unsigned i) {
    __shared__ unsigned cells[64];
    if (i % 3) {
      cells[i] = i;
      asm volatile("barrier.sync 0; // first" ::: "memory");
      return cells[63 - i];
    }
    cells[i] = i + 100;
    asm volatile("barrier.sync 0; // second" ::: "memory");
    return cells[63 - i] * 2;
  });
  CHECK_EACH(values, [](unsigned i) { return i % 3 ? 63 - i : (163 - i) * 2; });
}

// Two pairs of warps, each a producer and a consumer, work at their own pace.
CASE("kernel/barrier/named") {
  auto sums = onDevice<unsigned>(2, 128, [] __device__(unsigned i) {
    __shared__ unsigned slots[2][32];
    unsigned pair = threadIdx.x / 64, lane = i % 32, sum = 0;
    unsigned full = 1 + 2 * pair, empty = 2 + 2 * pair;
    for (unsigned round = 0; round < 5 + 5 * pair; ++round) {
      if (i / 32 % 2 == 0) {
        slots[pair][lane] = lane + round;
        asm volatile("bar.arrive %0, 64; bar.sync %1, 64;" ::"r"(full),
                     "r"(empty)
                     : "memory");
      } else {
        asm volatile("bar.sync %0, 64;" ::"r"(full) : "memory");
        sum += slots[pair][31 - lane];
        asm volatile("bar.arrive %0, 64;" ::"r"(empty) : "memory");
      }
    }
    return sum;
  });
  CHECK_EACH(sums, [](unsigned i) {
    unsigned rounds = 5 + i / 64 % 2 * 5;
    return i / 32 % 2 * (rounds * (31 - i % 32) + rounds * (rounds - 1) / 2);
  });
}

CASE("kernel/warp/shuffles") {
  for (int width : {32, 8, 2}) {
    auto values = onDevice<uint4>(2, 64, [=] __device__(unsigned i) {
      return uint4{__shfl_sync(allLanes, i, i * 5 + 3, width),
                   __shfl_up_sync(allLanes, i, 3, width),
                   __shfl_down_sync(allLanes, i, 1, width),
                   unsigned(__shfl_xor_sync(allLanes, double(i), 9, width))};
    });
    for (unsigned i = 0; i < values.size(); ++i) {
      unsigned place = i % width, first = i - place;
      CHECK_EQ(values[i].x, first + (i * 5 + 3) % width);
      CHECK_EQ(values[i].y, place >= 3 ? i - 3 : i);
      CHECK_EQ(values[i].z, place + 1 < unsigned(width) ? i + 1 : i);
      // A lane may read an earlier group, but not a later one.
      CHECK_EQ(values[i].w, (i ^ 9) < first + width ? i ^ 9 : i);
    }
  }
}

CASE("kernel/warp/votes") {
  auto values = onDevice<uint4>(1, 96, [] __device__(unsigned i) {
    return uint4{
        __ballot_sync(allLanes, i % 3 == 0), !!__all_sync(allLanes, i != 40),
        !!__any_sync(allLanes, i == 70), !!__uni_sync(allLanes, i < 50)};
  });
  for (unsigned i = 0; i < values.size(); ++i) {
    unsigned warp = i / 32;
    CHECK_EQ(values[i].x, lanesWhere([&](unsigned lane) {
               return (warp * 32 + lane) % 3 == 0;
             }));
    CHECK_EQ(values[i].y, warp != 1);
    CHECK_EQ(values[i].z, warp == 2);
    CHECK_EQ(values[i].w, warp != 1);
  }
}

CASE("kernel/warp/match-and-reduce") {
  auto values = onDevice<uint4>(1, 64, [] __device__(unsigned i) {
    int same;
    unsigned peers = __match_any_sync(allLanes, uint64_t(i % 32 % 5) << 40);
    return uint4{peers, __match_all_sync(allLanes, i / 40, &same),
                 __reduce_add_sync(peers, 1u),
                 unsigned(__reduce_min_sync(allLanes, 5 - int(i)))};
  });
  for (unsigned i = 0; i < values.size(); ++i) {
    unsigned peers =
        lanesWhere([&](unsigned lane) { return lane % 5 == i % 32 % 5; });
    CHECK_EQ(values[i].x, peers);
    CHECK_EQ(values[i].y, i < 32 ? allLanes : 0);
    CHECK_EQ(values[i].z, __builtin_popcount(peers));
    CHECK_EQ(values[i].w, 5 - (i | 31));
  }
}

CASE("kernel/warp/partial") {
  auto masks = onDevice<uint2>(1, 45, [] __device__(unsigned i) {
    unsigned active = __activemask();
    return uint2{active, __ballot_sync(active, 1)};
  });
  for (unsigned i = 0; i < masks.size(); ++i) {
    CHECK_EQ(masks[i].x, i < 32 ? allLanes : 0x1fff);
    CHECK_EQ(masks[i].y, masks[i].x);
  }
}

CASE("kernel/warp/divergent-groups") {
  auto values = onDevice<unsigned>(1, 64, [] __device__(unsigned i) {
    unsigned value = i;
    if (i % 2) {
      for (int distance = 2; distance < 32; distance *= 2)
        value += __shfl_xor_sync(0xaaaaaaaa, value, distance);
    } else {
      value = __shfl_sync(0x55555555, value, 6);
    }
    return warpSum(value);
  });
  CHECK_EACH(values, [](unsigned i) {
    return 16 * (256 + i / 32 * 512) + 16 * (i / 32 * 32 + 6);
  });
}

CASE("kernel/warp/shrinking-loop") {
  auto counts = onDevice<unsigned>(1, 64, [] __device__(unsigned i) {
    unsigned sum = 0, mask = allLanes;
    for (unsigned round = 0;; ++round) {
      mask = __ballot_sync(mask, round < i % 32);
      if (round >= i % 32)
        return sum;
      sum += __popc(mask);
    }
  });
  CHECK_EACH(counts, [](unsigned i) {
    return i % 32 * 31 - i % 32 * (i % 32 - 1) / 2;
  });
}

CASE("kernel/warp/shuffle-from-two-places") {
  auto values = onDevice<unsigned>(1, 32, [] __device__(unsigned i) {
    unsigned got;
    if (i < 16)
      asm volatile("shfl.sync.bfly.b32 %0, %1, 16, 31, -1; // low"
                   : "=r"(got)
                   : "r"(i));
    else
      asm volatile("shfl.sync.bfly.b32 %0, %1, 16, 31, -1; // high"
                   : "=r"(got)
                   : "r"(i * 2));
    return got;
  });
  CHECK_EACH(values, [](unsigned i) { return i < 16 ? (i + 16) * 2 : i - 16; });
}

CASE("kernel/warp/syncwarp") {
  auto sums = onDevice<unsigned>(2, 64, [] __device__(unsigned i) {
    __shared__ unsigned cells[64];
    unsigned t = threadIdx.x, sum = i;
    for (unsigned distance = 16; distance; distance /= 2) {
      cells[t] = sum;
      __syncwarp();
      sum += cells[t ^ distance];
      __syncwarp();
    }
    return sum;
  });
  CHECK_EACH(sums, [](unsigned i) { return i / 32 * 1024 + 496; });
}

// Older programs count on a converged warp moving in step, which the hardware
// still does.
CASE("kernel/warp/in-step-without-syncwarp") {
  auto sums = onDevice<unsigned>(2, 64, [] __device__(unsigned i) {
    __shared__ volatile unsigned cells[64];
    unsigned t = threadIdx.x;
    cells[t] = i;
    __syncthreads();
    if (t < 32) {
#pragma unroll
      for (unsigned distance = 32; distance; distance /= 2)
        cells[t] = cells[t] + cells[t + distance];
    }
    __syncthreads();
    return cells[0];
  });
  CHECK_EACH(sums, [](unsigned i) { return 2016 + i / 64 * 4096; });
}

CASE("kernel/warp/active-mask-in-a-branch") {
  auto masks = onDevice<unsigned>(1, 32, [] __device__(unsigned i) {
    return i % 4 == 1 ? __activemask() : 0;
  });
  CHECK_EACH(masks, [](unsigned i) { return i % 4 == 1 ? 0x22222222 : 0; });
}

CASE("kernel/progress/lock-in-global-memory") {
  DeviceArray<unsigned> cells(2);
  unsigned *p = cells.get();
  checkDistinct(onDevice<unsigned>(
      4, 64, [=] __device__(unsigned) { return countUnderLock(p); }));
}

CASE("kernel/progress/lock-in-shared-memory") {
  checkDistinct(onDevice<unsigned>(1, 96, [] __device__(unsigned i) {
    __shared__ unsigned cells[2];
    cells[i % 2] = 0;
    __syncthreads();
    return countUnderLock(cells);
  }));
}

CASE("kernel/progress/lane-waits-for-later-lane") {
  auto values = onDevice<unsigned>(1, 64, [] __device__(unsigned i) {
    __shared__ volatile unsigned turn;
    turn = 63;
    __syncthreads();
    while (turn != i) {
    }
    turn = i - 1;
    return i;
  });
  CHECK_EACH(values, [](unsigned i) { return i; });
}

// There are more blocks than any device holds at once.
CASE("kernel/progress/block-waits-for-earlier-block") {
  constexpr unsigned blocks = 6000;
  DeviceArray<unsigned> published(blocks);
  unsigned *totals = published.get();
  auto values = onDevice<unsigned>(blocks, 32, [=] __device__(unsigned) {
    __shared__ unsigned before;
    if (threadIdx.x == 0) {
      unsigned seen = 0;
      while (blockIdx.x > 0 && seen == 0)
        asm volatile("ld.acquire.gpu.u32 %0, [%1];"
                     : "=r"(seen)
                     : "l"(totals + blockIdx.x - 1));
      asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(totals + blockIdx.x),
                   "r"(seen + 3));
      before = seen;
    }
    __syncthreads();
    return before;
  });
  CHECK_EACH(values, [](unsigned i) { return i / 32 * 3; });
}

CASE("kernel/progress/last-block-sees-all") {
  DeviceArray<unsigned> cells(301);
  unsigned *p = cells.get();
  auto sums = onDevice<unsigned>(300, 1, [=] __device__(unsigned i) {
    p[i] = i;
    __threadfence();
    unsigned sum = 0;
    if (atomicAdd(p + 300, 1) == 299)
      for (unsigned k = 0; k < 300; ++k)
        sum += static_cast<volatile unsigned *>(p)[k];
    return sum;
  });
  std::erase(sums, 0);
  CHECK_EQ(sums, std::vector<unsigned>{299 * 150});
}
