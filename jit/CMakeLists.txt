wis_library(WISJitBackend
  SOURCES Backend.cpp Link.cpp Optimise.cpp
  LINK LLVMCore LLVMTarget
  PRIVATE_LINK lldELF LLVMPasses LLVMLTO LLVMOption LLVMDebugInfoDWARF
               LLVMX86CodeGen LLVMX86AsmParser LLVMNVPTXCodeGen LLVMAMDGPUCodeGen)

wis_library(WISJit
  SOURCES Compiler.cpp ConstantLoads.cpp
          amdgpu/AmdgpuTarget.cpp amdgpu/Flatten.cpp amdgpu/Metadata.cpp
          lowering/Arithmetic.cpp lowering/Functions.cpp lowering/LineTable.cpp lowering/Memory.cpp
          nvptx/Assembler.cpp nvptx/Forms.cpp nvptx/InlinePtx.cpp nvptx/NvptxTarget.cpp
          nvptx/Spelling.cpp nvptx/Steering.cpp
  LINK LLVMSupport
  PRIVATE_LINK WISBlob WISDialect WISTransforms WISJitBackend WISJitCpu Dep::cuda-headers
               "${WIS_CUDA_ROOT}/lib/libnvptxcompiler_static.a"
  PCH lowering/Lowering.h)
target_link_options(WISJit INTERFACE "LINKER:-T,${CMAKE_CURRENT_SOURCE_DIR}/nvptx/Constructors.ld")

add_subdirectory(cache)
add_subdirectory(cpu)
