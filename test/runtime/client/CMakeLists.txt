wis_unit_test(client-test
  SOURCES HeapTest.cpp PrintfTest.cpp StatsTest.cpp VisibleDevicesTest.cpp
  LINK WISClientParts)
install(PROGRAMS samples.py DESTINATION test/bin COMPONENT checks EXCLUDE_FROM_ALL)

wis_cuda_program(client-probe SOURCES Probe.cu OPTIONS --default-stream=per-thread)

add_executable(libwis-test ApiTest.cpp)
target_link_libraries(libwis-test PRIVATE wis-core Catch2::Catch2WithMain)
set_target_properties(libwis-test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
