wis_cuda_program(wis-differential LINK cuda
  SOURCES Forms.cpp Main.cpp Operands.cpp Patterns.cpp Runner.cpp)
set_source_files_properties(Main.cpp PROPERTIES COMPILE_OPTIONS -O0)
install(FILES hardware.digests DESTINATION test COMPONENT checks EXCLUDE_FROM_ALL)
