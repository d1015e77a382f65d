# The package that `find_package(WIS)` finds, in an installation or a build tree.
#
#   WIS::wis     compiles, loads and launches kernels: <wis/wis.h>
#   WIS::cudart  takes the place of CUDA::cudart, so that a program needs no `wis run`

if(TARGET WIS::wis)
  return()
endif()
get_filename_component(WIS_ROOT_DIR "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(WIS::wis SHARED IMPORTED)
set_target_properties(WIS::wis PROPERTIES
  IMPORTED_LOCATION "${WIS_ROOT_DIR}/lib/libwis.so.0"
  INTERFACE_INCLUDE_DIRECTORIES "${WIS_ROOT_DIR}/include")

add_library(WIS::cudart SHARED IMPORTED)
set_target_properties(WIS::cudart PROPERTIES
  IMPORTED_LOCATION "${WIS_ROOT_DIR}/lib/wis/libcudart.so.13"
  IMPORTED_LINK_DEPENDENT_LIBRARIES WIS::wis)

# The runtime's headers are NVIDIA's own.
find_package(CUDAToolkit 13 QUIET)
if(CUDAToolkit_FOUND)
  set_target_properties(WIS::cudart PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${CUDAToolkit_INCLUDE_DIRS}")
endif()
