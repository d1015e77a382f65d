# Selects the compilers of the environment that `make` creates in .env.
get_filename_component(WIS_ENV "${CMAKE_CURRENT_LIST_DIR}/../.env" ABSOLUTE)

set(CMAKE_C_COMPILER "${WIS_ENV}/bin/clang")
set(CMAKE_CXX_COMPILER "${WIS_ENV}/bin/clang++")
set(CMAKE_C_COMPILER_LAUNCHER "${WIS_ENV}/bin/ccache")
set(CMAKE_CXX_COMPILER_LAUNCHER "${WIS_ENV}/bin/ccache")
set(CMAKE_MAKE_PROGRAM "${WIS_ENV}/bin/ninja" CACHE FILEPATH "")
set(CMAKE_PREFIX_PATH "${WIS_ENV}")

# The environment's own clang configuration would write its path into every RPATH.
set(flags "--no-default-config --sysroot=${WIS_ENV}/x86_64-conda-linux-gnu/sysroot")
set(CMAKE_C_FLAGS_INIT "${flags}")
set(CMAKE_CXX_FLAGS_INIT "${flags}")
set(CMAKE_LINKER_TYPE LLD)
