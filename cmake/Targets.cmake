# The few kinds of target that the tree is made of.

# wis_library(NAME SOURCES ... [LINK ...] [PRIVATE_LINK ...] [PCH header]): a static library.
function(wis_library name)
  cmake_parse_arguments(arg "" "PCH" "SOURCES;LINK;PRIVATE_LINK" ${ARGN})
  add_library(${name} STATIC ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC ${arg_LINK} PRIVATE ${arg_PRIVATE_LINK})
  if(arg_PCH)
    target_precompile_headers(${name} PRIVATE ${arg_PCH})
  endif()
endfunction()

# wis_schema(NAME file.capnp ...): a library of generated Cap'n Proto code, included by its path.
function(wis_schema name)
  set(sources)
  foreach(schema IN LISTS ARGN)
    set(output "${CMAKE_CURRENT_BINARY_DIR}/${schema}")
    add_custom_command(OUTPUT "${output}.c++" "${output}.h"
      COMMAND "${WIS_ENV}/bin/capnp" compile "-o${WIS_ENV}/bin/capnpc-c++:${PROJECT_BINARY_DIR}"
              "--src-prefix=${PROJECT_SOURCE_DIR}" -I "${WIS_ENV}/include" -I "${PROJECT_SOURCE_DIR}"
              "${CMAKE_CURRENT_SOURCE_DIR}/${schema}"
      DEPENDS ${ARGN})
    list(APPEND sources "${output}.c++")
  endforeach()
  wis_library(${name} SOURCES ${sources} LINK Dep::capnp)
endfunction()

# wis_unit_test(NAME SOURCES ... LINK ...): a Catch2 program in build/test/bin that CTest runs.
function(wis_unit_test name)
  cmake_parse_arguments(arg "" "" "SOURCES;LINK" ${ARGN})
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINK} Catch2::Catch2WithMain)
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
  add_test(NAME ${name} COMMAND ${name})
endfunction()
