wis_library(WISExecutor
  SOURCES AddressSpace.cpp Executor.cpp Interpreter.cpp KernelStore.cpp KernelTable.cpp Lane.cpp
          Streams.cpp TenantThread.cpp Tiers.cpp
  LINK WISProtocol)
