wis_library(WISJitCpu
  SOURCES CpuTarget.cpp StackSize.cpp Threads.cpp
  PRIVATE_LINK WISDialect WISJitBackend LLVMObject)
