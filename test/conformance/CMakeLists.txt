wis_cuda_program(wis-conformance PTX 80 OPTIONS --extended-lambda -Xcompiler=-fopenmp
  LINK cuda :libgomp.a SOURCES
  Harness.cpp PtxModule.cpp
  Arithmetic.cu Bursts.cu Calls.cu Faults.cpp Instructions.cpp Memory.cu Synchronisation.cu
  AsyncCopies.cpp Tiers.cu
  Driver.cpp RuntimeCooperative.cu
  RuntimeDevices.cu RuntimeGraphs.cu RuntimeLaunches.cu RuntimeManaged.cu RuntimeMemory.cu
  RuntimeStreams.cu
)
# The host code only checks results, so build time matters more than its speed.
target_compile_options(wis-conformance PRIVATE -O0)
