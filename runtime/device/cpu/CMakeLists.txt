wis_library(WISDeviceCpu
  SOURCES BlockScheduler.cpp CpuDevice.cpp CpuStream.cpp Fiber.cpp Grid.cpp HostKernel.cpp
          Scratch.cpp WorkerPool.cpp
  LINK WISProtocolBase
  PRIVATE_LINK ${CMAKE_DL_LIBS})
