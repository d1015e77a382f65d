// PTX's special registers. WIS launches no clusters, so each block is a
// cluster of one.

#ifndef WIS_FRONTEND_LOWERING_SPECIALREGISTERS_H
#define WIS_FRONTEND_LOWERING_SPECIALREGISTERS_H

#include "frontend/Syntax/Ast.h"

#include <string>

namespace wis::frontend {

class FunctionLowering;
class Term;

/// The value of `%tid.x` and the like, or null if `operand` names none.
Term readSpecialRegister(FunctionLowering &function, const Operand &operand);

std::vector<std::string> specialRegisterNames();

} // namespace wis::frontend

#endif // WIS_FRONTEND_LOWERING_SPECIALREGISTERS_H
