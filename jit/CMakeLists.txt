add_subdirectory(cache)
add_subdirectory(cpu)
