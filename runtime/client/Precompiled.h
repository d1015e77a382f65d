// The slow headers that nearly every file of the client includes.

#include "runtime/protocol/Session.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"

#include <cuda.h>
#include <driver_types.h>

#include <condition_variable>
#include <deque>
#include <set>
#include <thread>
#include <variant>
