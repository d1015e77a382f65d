wis_unit_test(options-test SOURCES OptionsTest.cpp LINK WISOptions)
