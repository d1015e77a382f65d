# The build tree, an installation and the bundle have one layout, and none names its own path.
#
#   bin, lib     programs and libwis
#   lib/wis      the libraries that stand in for NVIDIA's, and the one that substitutes them
#   lib/nvidia   NVIDIA's libraries; without this folder, the host's toolkit is used
#   test, bench  checks, which only the bundle has

# wis_borrow(FOLDER COMPONENT files...): links files of the environment into the build tree, and
# installs copies of them.
function(wis_borrow folder component)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    file(REAL_PATH "${file}" file)
    file(CREATE_LINK "${file}" "${PROJECT_BINARY_DIR}/${folder}/${name}" SYMBOLIC)
    install(PROGRAMS "${file}" DESTINATION ${folder} RENAME ${name} COMPONENT ${component}
            EXCLUDE_FROM_ALL)
  endforeach()
endfunction()

set(nvidia libcudart.so.13 libnvrtc.so.13 libnvrtc-builtins.so.13.0)
list(TRANSFORM nvidia PREPEND "${WIS_CUDA_ROOT}/lib/")
wis_borrow(lib/nvidia nvidia ${nvidia})
wis_borrow(test/lib checks ${WIS_TEST_LIBRARIES})

# wis_library_path(TARGET folders... [NVIDIA]): where in the tree a program finds the libraries
# that it links or opens by name.
function(wis_library_path target)
  cmake_parse_arguments(arg "NVIDIA" "" "" ${ARGN})
  set(folders ${arg_UNPARSED_ARGUMENTS})
  if(arg_NVIDIA)
    list(APPEND folders lib/nvidia)
  endif()
  get_target_property(origin ${target} RUNTIME_OUTPUT_DIRECTORY)
  file(RELATIVE_PATH root "${origin}" "${PROJECT_BINARY_DIR}/")
  list(TRANSFORM folders PREPEND "$ORIGIN/${root}")
  if(arg_NVIDIA)
    list(APPEND folders /usr/local/cuda/lib64)
  endif()
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${folders}")
  # Unlike RUNPATH, RPATH also serves the libraries' own needs, such as NVRTC's built-ins.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
endfunction()
