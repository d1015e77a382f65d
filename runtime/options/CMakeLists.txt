wis_library(WISOptions SOURCES Options.cpp LINK LLVMSupport PRIVATE_LINK WISProtocol)
