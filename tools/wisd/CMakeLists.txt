add_executable(wisd main.cpp)
target_link_libraries(wisd PRIVATE WISServer WISExecutor WISDeviceCpu WISDeviceCuda)
