wis_library(WISOptions SOURCES Options.cpp SettingsFile.cpp LINK LLVMSupport PRIVATE_LINK WISProtocol)
