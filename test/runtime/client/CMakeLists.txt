wis_unit_test(client-test
  SOURCES HeapTest.cpp PrintfTest.cpp StatsTest.cpp VisibleDevicesTest.cpp
  LINK WISClientParts)
install(PROGRAMS samples.py DESTINATION test/bin COMPONENT checks EXCLUDE_FROM_ALL)

wis_cuda_program(client-probe SOURCES Probe.cu OPTIONS --default-stream=per-thread)
