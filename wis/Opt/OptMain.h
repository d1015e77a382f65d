// The program wis-opt. This header is free of MLIR.

#ifndef WIS_OPT_OPTMAIN_H
#define WIS_OPT_OPTMAIN_H

namespace wis {

/// Reads text or a blob, runs the passes that the arguments name, and prints
/// the result. Returns the exit status.
int optMain(int argc, char **argv);

} // namespace wis

#endif // WIS_OPT_OPTMAIN_H
