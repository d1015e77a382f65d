wis_library(WISProtocolBase SOURCES Futex.cpp SharedMemory.cpp Status.cpp LINK LLVMSupport)

wis_schema(WISProtocolSchema Commands.capnp Control.capnp)
wis_library(WISProtocol
  SOURCES Channel.cpp Connection.cpp Folders.cpp Log.cpp RingQueue.cpp Rpc.cpp Server.cpp Session.cpp
          Socket.cpp Spawn.cpp
  LINK WISProtocolBase WISProtocolSchema Dep::capnp-rpc ${CMAKE_DL_LIBS})
