// What a device says of itself when a program asks through CUDA.

#ifndef WIS_RUNTIME_CLIENT_ATTRIBUTES_H
#define WIS_RUNTIME_CLIENT_ATTRIBUTES_H

#include "runtime/protocol/Types.h"

#include <cuda.h>
#include <driver_types.h>

namespace wis::client {

/// By CUdevice_attribute. The runtime numbers its attributes alike.
using Attributes = std::array<int, CU_DEVICE_ATTRIBUTE_MAX>;

/// The hardware's values where there are some, with the capabilities that WIS
/// has in place of the driver's.
Attributes attributesOf(const DeviceInfo &info);

cudaDeviceProp propertiesOf(const DeviceInfo &info,
                            const Attributes &attributes);

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_ATTRIBUTES_H
