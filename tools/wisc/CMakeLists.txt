wis_library(WISCompilerDriver
  SOURCES Driver.cpp Input.cpp Nvrtc.cpp Output.cpp Selection.cpp Toolchain.cpp
  LINK LLVMSupport
  PRIVATE_LINK WISBlob WISFrontend WISJit LLVMObject Dep::cuda-headers dl)

add_executable(wisc Main.cpp)
target_link_libraries(wisc PRIVATE WISCache WISCompilerDriver WISJit WISOpt)
# The build id is a part of every key in the code cache.
target_link_options(wisc PRIVATE LINKER:--build-id=sha1)
wis_library_path(wisc NVIDIA)
add_custom_command(TARGET wisc POST_BUILD
  COMMAND "${CMAKE_COMMAND}" -E create_symlink wisc "$<TARGET_FILE_DIR:wisc>/wis-opt" VERBATIM)
