# wis_tablegen(OUTPUT INPUT ARGS...): generates a file that is included by its path.
file(GLOB definitions CONFIGURE_DEPENDS IR/*.td)
function(wis_tablegen output input)
  add_custom_command(OUTPUT "${output}"
    COMMAND mlir-tblgen ${ARGN} -I "${PROJECT_SOURCE_DIR}" -I "${WIS_ENV}/include"
            "${CMAKE_CURRENT_SOURCE_DIR}/${input}" --write-if-changed -o "${output}"
    DEPENDS "${input}" ${definitions})
endfunction()

wis_tablegen(IR/Dialect.h.inc IR/Base.td -gen-dialect-decls)
wis_tablegen(IR/Dialect.cpp.inc IR/Base.td -gen-dialect-defs)
wis_tablegen(IR/Enums.h.inc IR/Ops.td -gen-enum-decls)
wis_tablegen(IR/Enums.cpp.inc IR/Ops.td -gen-enum-defs)
wis_tablegen(IR/Interfaces.h.inc IR/MemoryOps.td -gen-op-interface-decls)
wis_tablegen(IR/Interfaces.cpp.inc IR/MemoryOps.td -gen-op-interface-defs)
wis_tablegen(IR/Ops.h.inc IR/Ops.td -gen-op-decls)
wis_tablegen(IR/Ops.cpp.inc IR/Ops.td -gen-op-defs)
wis_tablegen(Transforms/Passes.h.inc Transforms/Passes.td -gen-pass-decls -name WIS)
add_custom_target(WISGenerated DEPENDS IR/Dialect.h.inc IR/Dialect.cpp.inc IR/Enums.h.inc
  IR/Enums.cpp.inc IR/Interfaces.h.inc IR/Interfaces.cpp.inc IR/Ops.h.inc IR/Ops.cpp.inc
  Transforms/Passes.h.inc)

wis_library(WISDialect
  SOURCES IR/Generated.cpp IR/Opcodes.cpp IR/Ops.cpp IR/Text.cpp IR/Verifiers.cpp
  LINK MLIRArithDialect MLIRControlFlowDialect MLIRFunctionInterfaces MLIRIR
  PRIVATE_LINK MLIRAsmParser
  PCH IR/Ops.h)
add_dependencies(WISDialect WISGenerated)
# Generated boilerplate gains little from the optimiser and is the longest compile of the tree.
set_source_files_properties(IR/Generated.cpp PROPERTIES COMPILE_OPTIONS -O1)

wis_schema(WISBlobSchema Blob/Blob.capnp)
wis_library(WISBlob
  SOURCES Blob/Codec.cpp Blob/Decoder.cpp Blob/Encoder.cpp Blob/Format.cpp
  LINK WISDialect
  PRIVATE_LINK WISBlobSchema)
target_precompile_headers(WISBlob REUSE_FROM WISDialect)

wis_library(WISTransforms
  SOURCES Transforms/Contract.cpp Transforms/Emitter.cpp Transforms/Expand.cpp
          Transforms/ExpandApproximation.cpp Transforms/ExpandConversion.cpp
          Transforms/ExpandFloat.cpp Transforms/ExpandInteger.cpp Transforms/ExpandMatrix.cpp
          Transforms/ExpandMemory.cpp Transforms/ExpandServices.cpp Transforms/ExpandThread.cpp
          Transforms/FenceAccesses.cpp Transforms/FenceHoist.cpp Transforms/FenceLoops.cpp Transforms/FenceTests.cpp Transforms/FencePasses.cpp
          Transforms/FencePlan.cpp Transforms/FenceSpaces.cpp Transforms/LayOutMemory.cpp
          Transforms/LowerCalls.cpp Transforms/Passes.cpp Transforms/SoftFloat.cpp
          Transforms/Specialise.cpp
  LINK WISDialect
  PRIVATE_LINK MLIRAnalysis MLIRPass MLIRTransformUtils)
target_precompile_headers(WISTransforms REUSE_FROM WISDialect)

wis_library(WISOpt
  SOURCES Opt/OptMain.cpp
  PRIVATE_LINK WISBlob WISTransforms MLIROptLib MLIRTransforms)
target_precompile_headers(WISOpt REUSE_FROM WISDialect)
