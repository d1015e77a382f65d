add_executable(wisd Main.cpp)
target_link_libraries(wisd PRIVATE WISOptions WISServer WISExecutor WISDeviceCpu WISDeviceCuda)
