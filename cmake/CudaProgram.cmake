# Builds CUDA programs as their authors would: with nvcc, against NVIDIA's own runtime library.

set(WIS_NVCC "${WIS_ENV}/bin/nvcc" -ccbin "${WIS_ENV}/bin/x86_64-conda-linux-gnu-g++")

# wis_cuda_program(NAME SOURCES ... [FOLDER path] [PTX 75] [SASS 90 ...] [NO_PTX] [OPTIONS ...]
#                  [RUNTIME library] [LINK ...])
#
# An executable in build/FOLDER (test/bin by default), which `make bundle` puts in the same place.
# nvcc compiles the .cu sources, with OPTIONS, to PTX for one architecture and to any SASS that is
# asked for. The rest are ordinary sources. It links NVIDIA's shared runtime, as `-cudart shared`
# does, unless RUNTIME names another. LINK takes targets, and `cuda` for the driver API.
function(wis_cuda_program name)
  cmake_parse_arguments(arg "NO_PTX" "FOLDER;PTX;RUNTIME" "SOURCES;SASS;OPTIONS;LINK" ${ARGN})
  if(NOT arg_FOLDER)
    set(arg_FOLDER test/bin)
  endif()
  if(NOT arg_PTX)
    set(arg_PTX 75)
  endif()
  if(NOT arg_RUNTIME)
    set(arg_RUNTIME cudart)
  endif()

  set(code ${arg_SASS})
  list(TRANSFORM code REPLACE ".+" "-gencode=arch=compute_\\0,code=sm_\\0")
  if(NOT arg_NO_PTX)
    list(APPEND code "-gencode=arch=compute_${arg_PTX},code=compute_${arg_PTX}")
  endif()

  add_executable(${name})
  foreach(source IN LISTS arg_SOURCES)
    if(source MATCHES "\\.cu$")
      cmake_path(ABSOLUTE_PATH source)
      cmake_path(GET source STEM stem)
      set(object "${CMAKE_CURRENT_BINARY_DIR}/${name}.${stem}.o")
      add_custom_command(OUTPUT "${object}"
        COMMAND ${WIS_NVCC} -std=c++20 -O1 -Xcompiler=-fPIC,-Wall -Werror=all-warnings ${code}
                ${arg_OPTIONS} -I "${PROJECT_SOURCE_DIR}" -MMD -MF "${object}.d"
                -c "${source}" -o "${object}"
        DEPENDS "${source}" DEPFILE "${object}.d" COMMENT "Building CUDA object ${name}.${stem}.o"
        VERBATIM)
      set(source "${object}")
    endif()
    target_sources(${name} PRIVATE "${source}")
  endforeach()

  target_link_directories(${name} PRIVATE "${WIS_CUDA_ROOT}/lib" "${WIS_CUDA_ROOT}/lib/stubs")
  target_link_libraries(${name} PRIVATE ${arg_LINK} ${arg_RUNTIME} Dep::cuda-headers dl rt)
  set_target_properties(${name} PROPERTIES
    LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${arg_FOLDER}")
  if(TARGET ${arg_RUNTIME})
    wis_library_path(${name} lib lib/wis test/lib)
  else()
    wis_library_path(${name} lib test/lib NVIDIA)
  endif()
  install(TARGETS ${name} DESTINATION ${arg_FOLDER} COMPONENT checks EXCLUDE_FROM_ALL)
endfunction()
