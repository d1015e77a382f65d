# Containers as NVIDIA's own tools write them.
set(sample "${CMAKE_CURRENT_SOURCE_DIR}/Inputs/Sample.ptx")
set(hopper "${CMAKE_CURRENT_SOURCE_DIR}/Inputs/Hopper.ptx")
set(ptxas "${WIS_ENV}/bin/ptxas" -arch=sm_80 "${sample}")
set(fatbinary "${WIS_ENV}/bin/fatbinary" -64)
set(ptx_entry "--image3=kind=ptx,sm=80,file=${sample}")
set(images Sample.ptx plain.cubin lineinfo.cubin cubin.fatbin both.fatbin none.fatbin speed.fatbin
           size.fatbin)
add_custom_command(OUTPUT ${images}
  COMMAND ${CMAKE_COMMAND} -E copy "${sample}" .
  COMMAND ${ptxas} -o plain.cubin
  COMMAND ${ptxas} -lineinfo -o lineinfo.cubin
  COMMAND ${fatbinary} --create=cubin.fatbin --compress-all --image3=kind=elf,sm=80,file=lineinfo.cubin
  COMMAND ${fatbinary} --create=both.fatbin "--image3=kind=ptx,sm=90,file=${hopper}" ${ptx_entry}
          --image3=kind=elf,sm=80,file=plain.cubin
  COMMAND ${fatbinary} --create=none.fatbin --compress-mode=none ${ptx_entry}
  COMMAND ${fatbinary} --create=speed.fatbin --compress-mode=speed ${ptx_entry}
  COMMAND ${fatbinary} --create=size.fatbin --compress-mode=size ${ptx_entry}
  DEPENDS "${sample}" "${hopper}" VERBATIM)

wis_unit_test(frontend-test SOURCES FormsTest.cpp ImageTest.cpp ${images}
  LINK WISFrontend Dep::cuda-headers)
target_compile_definitions(frontend-test PRIVATE WIS_INPUTS="${CMAKE_CURRENT_BINARY_DIR}")

add_executable(wis-ptx-manual Manual.cpp)
target_link_libraries(wis-ptx-manual PRIVATE WISFrontend)
set_target_properties(wis-ptx-manual PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")

# A fuzzer is built only when it is named, with its own instrumented copy of a library.
function(wis_frontend_fuzzer name harness library)
  get_target_property(sources ${library} SOURCES)
  list(TRANSFORM sources PREPEND "${PROJECT_SOURCE_DIR}/frontend/")
  add_executable(${name} EXCLUDE_FROM_ALL ${harness} ${sources})
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
  target_compile_options(${name} PRIVATE ${sanitizers} -O1 -gline-tables-only)
  target_link_options(${name} PRIVATE ${sanitizers})
  target_link_libraries(${name} PRIVATE $<TARGET_PROPERTY:${library},LINK_LIBRARIES>)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
endfunction()
wis_frontend_fuzzer(fuzz-ptx FuzzParser.cpp WISSyntax)
wis_frontend_fuzzer(fuzz-containers FuzzContainers.cpp WISContainer)
