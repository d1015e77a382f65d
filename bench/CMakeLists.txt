# With machine code for Hopper, so that NVIDIA's driver compiles nothing there.
foreach(program IN ITEMS Kernels Workloads)
  string(TOLOWER ${program} name)
  wis_cuda_program(${name} SOURCES ${program}.cu FOLDER bench/bin SASS 90 OPTIONS -Xcompiler=-O2)
endforeach()
install(PROGRAMS compare.py DESTINATION bench COMPONENT checks EXCLUDE_FROM_ALL)

add_executable(wis-frontend-bench Frontend.cpp)
target_link_libraries(wis-frontend-bench PRIVATE WISFrontend)
set_target_properties(wis-frontend-bench PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench/bin")
