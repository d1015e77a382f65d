# With machine code for Hopper, so that NVIDIA's driver compiles nothing there.
foreach(program IN ITEMS Kernels Workloads)
  string(TOLOWER ${program} name)
  wis_cuda_program(${name} SOURCES ${program}.cu FOLDER bench/bin SASS 90 OPTIONS -Xcompiler=-O2)
endforeach()
install(PROGRAMS compare.py DESTINATION bench COMPONENT checks EXCLUDE_FROM_ALL)
