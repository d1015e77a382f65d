add_subdirectory(wis)
add_subdirectory(wisc)
add_subdirectory(wisd)
