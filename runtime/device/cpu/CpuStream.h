// Streams and events of the CPU device.

#ifndef WIS_RUNTIME_DEVICE_CPU_CPUSTREAM_H
#define WIS_RUNTIME_DEVICE_CPU_CPUSTREAM_H

#include "runtime/device/Device.h"

namespace wis::device::cpu {

class WorkerPool;

/// The stream holds a worker only while it has work that can run.
std::unique_ptr<Stream> makeStream(std::shared_ptr<WorkerPool> pool);
std::unique_ptr<Event> makeEvent();

} // namespace wis::device::cpu

#endif // WIS_RUNTIME_DEVICE_CPU_CPUSTREAM_H
