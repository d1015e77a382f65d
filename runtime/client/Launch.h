// Kernel launches, and how many blocks fit on a device.

#ifndef WIS_RUNTIME_CLIENT_LAUNCH_H
#define WIS_RUNTIME_CLIENT_LAUNCH_H

#include "runtime/client/Library.h"

namespace wis::client {

struct LaunchShape {
  abi::Dim3 grid;
  abi::Dim3 block;
  size_t sharedBytes = 0;
  bool cooperative = false;
};

/// A kernel's arguments: a pointer to each, or else the driver's list of
/// `extra` options, which gives them packed.
struct Arguments {
  void **each = nullptr;
  void **extra = nullptr;
};

/// A launch that has been checked, and kept for later.
struct KernelWork {
  /// What the program called the function.
  const void *handle = nullptr;
  Function *function = nullptr;
  LaunchShape shape;
  std::vector<std::byte> params;

  /// A pointer to each argument in `params`, for a program that asks.
  void **eachArgument();
  std::vector<void *> pointers;
};

/// `function` is anything that findFunction takes. Once the function is loaded
/// this takes no lock, allocates nothing and makes no system call.
Result launch(Stream &stream, const void *function, const LaunchShape &shape,
              Arguments arguments);

Result prepareLaunch(Context &context, const void *function,
                     const LaunchShape &shape, Arguments arguments,
                     KernelWork &work);
Result launch(Stream &stream, const KernelWork &work);

/// Both interfaces lay their attributes out alike.
Result applyAttributes(llvm::ArrayRef<cudaLaunchAttribute> attributes,
                       LaunchShape &shape);

Result blocksPerMultiprocessor(const Function &function, int blockThreads,
                               size_t sharedBytes, int &blocks);
Result availableShared(const Function &function, int blocks, int blockThreads,
                       size_t &sharedBytes);
/// `sharedFor`, if it is set, gives the shared bytes for a size of block.
Result bestBlockSize(const Function &function, size_t (*sharedFor)(int),
                     size_t sharedBytes, int mostThreads, int &gridBlocks,
                     int &blockThreads);

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_LAUNCH_H
