wis_cuda_program(tenant SOURCES Tenant.cu Workloads.cu)

wis_unit_test(server-test SOURCES Harness.cpp ServerTest.cpp LINK WISProtocol)
add_dependencies(server-test tenant)
wis_library_path(server-test test/lib)
install(TARGETS server-test DESTINATION test/bin COMPONENT checks EXCLUDE_FROM_ALL)
