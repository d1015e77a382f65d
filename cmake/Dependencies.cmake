# Finds the libraries in the environment. All are linked statically, so that programs need only glibc.

function(wis_import_static target archive)
  add_library(${target} STATIC IMPORTED GLOBAL)
  set_target_properties(${target} PROPERTIES
    IMPORTED_LOCATION "${WIS_ENV}/lib/lib${archive}.a"
    INTERFACE_LINK_LIBRARIES "${ARGN}")
endfunction()

include_directories(SYSTEM "${WIS_ENV}/include")

wis_import_static(ZLIB::ZLIB z)
wis_import_static(Dep::zstd zstd)
wis_import_static(Dep::lz4 lz4)
wis_import_static(Dep::kj kj)
wis_import_static(Dep::kj-async kj-async Dep::kj)
wis_import_static(Dep::capnp capnp Dep::kj)
wis_import_static(Dep::capnp-rpc capnp-rpc Dep::capnp Dep::kj-async)

# Catch2 is packaged only as a shared library. Exceptions pass between it and a test, so the two
# must use the same C++ runtime.
find_package(Catch2 3 REQUIRED CONFIG)
set(runtime "${WIS_ENV}/lib/libstdc++.so.6" "${WIS_ENV}/lib/libgcc_s.so.1")
target_link_libraries(Catch2::Catch2 INTERFACE ${runtime})
set(WIS_TEST_LIBRARIES ${runtime} "${WIS_ENV}/lib/libCatch2.so.${Catch2_VERSION}"
                       "${WIS_ENV}/lib/libCatch2Main.so.${Catch2_VERSION}")

find_package(MLIR 21.1 REQUIRED CONFIG)
find_package(LLD REQUIRED CONFIG)

# The packaged MLIR and lld targets name the shared LLVM, which is three times the size and starts
# four times slower. Targets here list the LLVM components that they need instead.
get_property(imported DIRECTORY PROPERTY IMPORTED_TARGETS)
list(FILTER imported INCLUDE REGEX "^(MLIR|LLVM|lld)")
foreach(target IN LISTS imported)
  get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
  if(libraries)
    list(TRANSFORM libraries REPLACE "^LLVM$" LLVMSupport)
    list(TRANSFORM libraries REPLACE "^zstd::.*" Dep::zstd)
    set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${libraries}")
  endif()
endforeach()

# CUDA's headers alone. NVIDIA's libraries are opened at run time.
set(WIS_CUDA_ROOT "${WIS_ENV}/targets/x86_64-linux")
add_library(Dep::cuda-headers INTERFACE IMPORTED GLOBAL)
target_include_directories(Dep::cuda-headers SYSTEM INTERFACE "${WIS_CUDA_ROOT}/include")
