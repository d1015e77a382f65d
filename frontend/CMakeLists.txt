wis_library(WISContainer
  SOURCES Container/Elf.cpp Container/Fatbin.cpp
  LINK LLVMSupport
  PRIVATE_LINK LLVMObject Dep::lz4 Dep::zstd)

wis_library(WISSyntax
  SOURCES Syntax/Diagnostics.cpp Syntax/Expressions.cpp Syntax/FunctionParser.cpp
          Syntax/Initialiser.cpp Syntax/Lexer.cpp Syntax/ModuleIndex.cpp Syntax/Parser.cpp
          Syntax/Scopes.cpp Syntax/Types.cpp
  LINK LLVMSupport)

wis_library(WISFrontend
  SOURCES Image.cpp PtxProgram.cpp
          Lowering/Async.cpp Lowering/Bits.cpp Lowering/Builder.cpp Lowering/Compare.cpp Lowering/Control.cpp
          Lowering/Convert.cpp Lowering/Float.cpp Lowering/Forms.cpp Lowering/FunctionLowering.cpp
          Lowering/Instruction.cpp Lowering/Integer.cpp Lowering/Matrix.cpp Lowering/Memory.cpp
          Lowering/ModuleLowering.cpp Lowering/Registers.cpp Lowering/SpecialRegisters.cpp
          Lowering/Sync.cpp Lowering/Variables.cpp Lowering/Video.cpp
  LINK WISBlob
  PRIVATE_LINK WISContainer WISSyntax Dep::cuda-headers
  PCH "${PROJECT_SOURCE_DIR}/wis/IR/Ops.h")
add_dependencies(WISFrontend WISGenerated)
