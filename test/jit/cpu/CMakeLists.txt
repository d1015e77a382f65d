wis_unit_test(cpu-device-test SOURCES DeviceTest.cpp LINK WISDeviceCpu)
