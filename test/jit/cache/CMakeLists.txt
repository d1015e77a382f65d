add_executable(fake-compiler FakeCompiler.cpp)
target_link_libraries(fake-compiler PRIVATE WISCache)
# Without it, an allocation that nothing reads is optimised away.
target_compile_options(fake-compiler PRIVATE -O0)
set_target_properties(fake-compiler PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")

wis_unit_test(cache-test SOURCES CompileServiceTest.cpp DiskCacheTest.cpp LINK WISCache)
target_compile_definitions(cache-test PRIVATE FAKE_COMPILER="$<TARGET_FILE:fake-compiler>")
add_dependencies(cache-test fake-compiler)
