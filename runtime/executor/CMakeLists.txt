wis_library(WISExecutor
  SOURCES AddressSpace.cpp Executor.cpp Interpreter.cpp KernelStore.cpp Lane.cpp Streams.cpp
          TenantThread.cpp
  LINK WISProtocol)
