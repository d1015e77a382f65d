// What the code that nvcc generates declares before `main`: which host address
// stands for which kernel or variable. None of it needs a server.

#ifndef WIS_RUNTIME_CLIENT_REGISTRY_H
#define WIS_RUNTIME_CLIENT_REGISTRY_H

#include "runtime/client/Library.h"

namespace wis::client {

Library &registerImage(const void *image);
void unregisterImage(Library &library);

void registerKernel(Library &library, const void *hostFunction,
                    const char *name);
void registerVariable(Library &library, const void *hostVariable,
                      const char *name);
/// The host reaches a managed variable through `*pointer`.
void registerManaged(Library &library, void **pointer, const char *name);

/// Sets the pointers of the library's managed variables.
Result bindManaged(Library &library, Context &context);

/// Null if there is none. Takes no lock for one that the thread used lately.
Kernel *registeredKernel(const void *hostFunction);
Result findSymbol(Context &context, const void *hostVariable, Range &variable);

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_REGISTRY_H
