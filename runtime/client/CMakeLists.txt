# The parts that need no session, which the unit tests link too.
wis_library(WISClientParts SOURCES Heap.cpp Printf.cpp Stats.cpp VisibleDevices.cpp LINK WISProtocolBase)

# Loading a client library binds it wholly and for good: it has threads and fork handlers.
function(wis_client_library name map)
  target_link_options(${name} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${map}"
                      LINKER:-Bsymbolic,-z,defs,-z,now,-z,nodelete,--wrap=__cxa_atexit)
  target_sources(${name} PRIVATE Immortal.cpp)
  set_target_properties(${name} PROPERTIES LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/${map}")
  target_compile_options(${name} PRIVATE -fno-plt -fno-semantic-interposition)
  target_compile_definitions(${name} PRIVATE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING)
  target_link_libraries(${name} PRIVATE Dep::cuda-headers ${CMAKE_DL_LIBS})
  target_precompile_headers(${name} PRIVATE Precompiled.h)
endfunction()

add_library(wis-core SHARED
  Allocate.cpp Api.cpp Attributes.cpp Caller.cpp Capture.cpp Client.cpp Console.cpp Context.cpp
  Event.cpp Function.cpp Graph.cpp HostCalls.cpp Images.cpp Launch.cpp Library.cpp Memory.cpp
  Module.cpp Occupancy.cpp Pool.cpp Registry.cpp Result.cpp Shadow.cpp Staging.cpp Stream.cpp
  ThreadState.cpp Transfer.cpp)
wis_client_library(wis-core Core.map)
target_link_libraries(wis-core PRIVATE WISClientParts WISFrontend WISOptions WISProtocol LLVMDemangle)
target_include_directories(wis-core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# Core.map chooses what is exported.
set_target_properties(wis-core PROPERTIES OUTPUT_NAME wis SOVERSION 0 CXX_VISIBILITY_PRESET default)

# wis_cuda_face(NAME FACE SOVERSION n ORIGINAL file ERRORS enum HEADERS ... [SOURCES ...]
#               [OPTIONS ...]):
# build/lib/wis/libNAME.so, with the symbols of ORIGINAL and the calls of cuda/FACE.calls.
function(wis_cuda_face name face)
  cmake_parse_arguments(arg "" "SOVERSION;ORIGINAL;ERRORS" "HEADERS;SOURCES;OPTIONS" ${ARGN})
  set(entries "${CMAKE_CURRENT_BINARY_DIR}/${face}Entries.cpp")
  add_custom_command(OUTPUT "${entries}"
    COMMAND "${WIS_ENV}/bin/python" cuda/generate.py --clang "${CMAKE_CXX_COMPILER}"
            --nm "${WIS_ENV}/bin/llvm-nm" --include "${WIS_CUDA_ROOT}/include"
            --original "${WIS_CUDA_ROOT}/${arg_ORIGINAL}" --description cuda/${face}.calls
            --headers ${arg_HEADERS} --face runtime/client/cuda/${face}.h
            --errors ${arg_ERRORS} --output "${entries}" ${arg_OPTIONS}
    DEPENDS cuda/generate.py cuda/${face}.calls
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)
  add_library(wis-${name} SHARED "${entries}" cuda/Face.cpp cuda/${face}.cpp ${arg_SOURCES})
  wis_client_library(wis-${name} cuda/${face}.map)
  target_link_libraries(wis-${name} PRIVATE wis-core LLVMSupport)
  set_target_properties(wis-${name} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION ${arg_SOVERSION} LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/wis"
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/..")
endfunction()

wis_cuda_face(cudart Runtime SOVERSION 13 ORIGINAL lib/libcudart.so.13 ERRORS cudaError
  HEADERS cuda_runtime_api.h cuda_profiler_api.h SOURCES cuda/Registration.cpp)
wis_cuda_face(cuda Driver SOVERSION 1 ORIGINAL lib/stubs/libcuda.so ERRORS cudaError_enum
  HEADERS cuda.h cudaProfiler.h OPTIONS --typedefs "${WIS_CUDA_ROOT}/include/cudaTypedefs.h")
