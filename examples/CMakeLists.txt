wis_cuda_program(saxpy SOURCES saxpy.cu FOLDER examples/bin)

add_executable(squares squares.c)
target_link_libraries(squares PRIVATE wis-core)
set_target_properties(squares PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/examples/bin")
