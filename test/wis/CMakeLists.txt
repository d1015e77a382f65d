wis_unit_test(wis-expansion-test
  SOURCES ExpansionTest.cpp FloatExpansionTest.cpp Machine.cpp MatrixExpansionTest.cpp RuntimeTest.cpp
  LINK WISTransforms)

wis_unit_test(wis-blob-test SOURCES BlobTest.cpp LINK WISBlob WISBlobSchema)
target_compile_definitions(wis-blob-test PRIVATE WIS_TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

# Built on request. It has its own instrumented copies of the code that reads untrusted bytes.
add_executable(wis-blob-fuzzer EXCLUDE_FROM_ALL BlobFuzzer.cpp
  ../../wis/Blob/Decoder.cpp ../../wis/IR/Verifiers.cpp)
target_link_libraries(wis-blob-fuzzer PRIVATE WISBlob WISBlobSchema WISTransforms)
target_compile_options(wis-blob-fuzzer PRIVATE -O1 -gline-tables-only
  -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
target_link_options(wis-blob-fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
set_target_properties(wis-blob-fuzzer PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
