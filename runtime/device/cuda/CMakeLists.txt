wis_library(WISDeviceCuda
  SOURCES CudaDevice.cpp CudaStream.cpp Driver.cpp Launcher.cpp
  LINK WISProtocolBase
  PRIVATE_LINK Dep::cuda-headers ${CMAKE_DL_LIBS})
