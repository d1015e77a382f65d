wis_library(WISJitCpu
  SOURCES CpuTarget.cpp StackSize.cpp StorageTypes.cpp Threads.cpp
  PRIVATE_LINK WISDialect WISJitBackend LLVMObject LLVMTransformUtils)
