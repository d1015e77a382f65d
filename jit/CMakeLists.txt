wis_library(WISJitBackend
  SOURCES Backend.cpp Link.cpp Optimise.cpp
  LINK LLVMCore LLVMTarget
  PRIVATE_LINK lldELF LLVMPasses LLVMLTO LLVMOption LLVMDebugInfoDWARF
               LLVMX86CodeGen LLVMX86AsmParser LLVMNVPTXCodeGen LLVMAMDGPUCodeGen)

add_subdirectory(cache)
add_subdirectory(cpu)
