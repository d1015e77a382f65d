// Ends a benchmark whose call or result is wrong, so that it gives no figure.

#ifndef WIS_BENCH_CHECK_H
#define WIS_BENCH_CHECK_H

#include <cuda_runtime_api.h>

#include <cstdio>
#include <cstdlib>

inline void require(bool condition, const char *problem) {
  if (condition)
    return;
  std::fprintf(stderr, "%s\n", problem);
  std::exit(EXIT_FAILURE);
}

inline void check(cudaError_t result) {
  if (result != cudaSuccess)
    require(false, cudaGetErrorString(result));
}

#endif // WIS_BENCH_CHECK_H
