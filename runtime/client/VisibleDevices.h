// Which devices CUDA_VISIBLE_DEVICES lets a program see.

#ifndef WIS_RUNTIME_CLIENT_VISIBLEDEVICES_H
#define WIS_RUNTIME_CLIENT_VISIBLEDEVICES_H

#include "runtime/protocol/Types.h"

#include "llvm/ADT/ArrayRef.h"

#include <vector>

namespace wis::client {

/// Indices into `devices`, in the program's order. `setting` is null if the
/// variable is not set.
std::vector<uint32_t> visibleDevices(const char *setting,
                                     llvm::ArrayRef<DeviceInfo> devices);

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_VISIBLEDEVICES_H
