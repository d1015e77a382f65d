add_subdirectory(wis)
add_subdirectory(frontend)
add_subdirectory(jit)
add_subdirectory(jit/cpu)
add_subdirectory(jit/cache)
add_subdirectory(runtime)
add_subdirectory(runtime/client)
add_subdirectory(runtime/options)
add_subdirectory(tools)
add_subdirectory(conformance)
add_subdirectory(server)

add_test(NAME lit COMMAND "${WIS_ENV}/bin/python" "${WIS_ENV}/bin/lit" -sv --no-progress-bar
                          "--param=build=${PROJECT_BINARY_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
