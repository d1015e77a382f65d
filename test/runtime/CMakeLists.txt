wis_unit_test(runtime-test
  SOURCES ChannelTest.cpp SessionTest.cpp TiersTest.cpp WindowsTest.cpp
  LINK WISExecutor WISServer WISDeviceCpu)
add_dependencies(runtime-test wisd wisc)
wis_library_path(runtime-test test/lib)
install(TARGETS runtime-test DESTINATION test/bin COMPONENT checks EXCLUDE_FROM_ALL)
