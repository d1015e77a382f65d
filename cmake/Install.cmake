# Installs the product, and lays out its CMake package in the build tree too. Layout.cmake describes
# the folders.

set(programs wis wisc wisd)
set(substitutes wis-audit wis-cuda wis-cudart)
add_custom_target(product)
add_dependencies(product ${programs} ${substitutes} wis-core)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME product)
install(TARGETS ${programs} DESTINATION bin)
install(FILES "${PROJECT_BINARY_DIR}/bin/wis-opt" DESTINATION bin)
install(TARGETS wis-core DESTINATION lib)
install(TARGETS ${substitutes} DESTINATION lib/wis)
install(FILES LICENSE DESTINATION share/doc/wis)

include(CMakePackageConfigHelpers)
set(header include/wis/wis.h)
set(package lib/cmake/WIS)
configure_file(runtime/client/${header} ${header} COPYONLY)
configure_file(cmake/WISConfig.cmake ${package}/WISConfig.cmake COPYONLY)
write_basic_package_version_file(${package}/WISConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES runtime/client/${header} DESTINATION include/wis)
install(DIRECTORY "${PROJECT_BINARY_DIR}/${package}/" DESTINATION ${package})
