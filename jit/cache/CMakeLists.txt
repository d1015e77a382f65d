wis_schema(WISCacheSchema Messages.capnp)
wis_library(WISCache
  SOURCES Channel.cpp CompileService.cpp DiskCache.cpp Messages.cpp Worker.cpp WorkerPool.cpp
  LINK LLVMSupport
  PRIVATE_LINK WISCacheSchema)
