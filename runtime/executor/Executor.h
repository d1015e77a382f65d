// The process that runs one user's programs on the devices of one kind.

#ifndef WIS_RUNTIME_EXECUTOR_EXECUTOR_H
#define WIS_RUNTIME_EXECUTOR_EXECUTOR_H

#include "runtime/device/Device.h"

namespace wis::executor {

/// Serves wisd over `socket` and ends the process when wisd goes. If there are
/// no devices, it answers every call with the reason.
[[noreturn]] void serve(FileDescriptor socket,
                        llvm::Expected<device::Devices> devices);

} // namespace wis::executor

#endif // WIS_RUNTIME_EXECUTOR_EXECUTOR_H
