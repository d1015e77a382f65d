// What the entries of Driver.calls are written in: the driver's structures in
// the core's terms.

#ifndef WIS_RUNTIME_CLIENT_CUDA_DRIVER_H
#define WIS_RUNTIME_CLIENT_CUDA_DRIVER_H

#include "runtime/client/cuda/Face.h"

namespace wis::client {

constexpr Api api = Api::Driver;
using Code = CUresult;

Code codeOf(Result result);
Code finishFailed(const Caller &caller, Result result);
/// How every call ends: a failure is explained.
inline Code finish(const Caller &caller, Result result) {
  return result == cudaSuccess ? CUDA_SUCCESS : finishFailed(caller, result);
}
Code notImplemented(const char *name);

struct EntryPoint {
  const char *name;
  /// The first version of CUDA in which the name means this revision.
  int since;
  void *legacy;
  void *perThread;
};
/// Generated. A name's revisions are together, newest first.
llvm::ArrayRef<EntryPoint> entryPoints();
Result findEntryPoint(const char *name, int version, uint64_t flags,
                      void *&function, CUdriverProcAddressQueryResult *status);

/// Says why the code at `returnAddress`, which wants NVIDIA's private
/// interface, cannot have it.
Result refuseExportTable(const void *returnAddress, const void *&table);

Result initialise(unsigned flags);
Result describeError(int code, const char *ErrorText::*part, const char *&text);

Result createContext(const Caller &caller, Device &device, unsigned flags,
                     CUcontext &handle);
Result destroyContext(const Caller &caller, Context &context);
void pushContext(ThreadState &thread, Context &context);
Result popContext(ThreadState &thread, CUcontext *handle);
Result setContext(const Caller &caller, CUcontext handle);
/// A null handle means the current context.
Result withContext(const Caller &caller, CUcontext handle,
                   llvm::function_ref<Result(Context &)> use);

Result addressRange(Client &client, CUdeviceptr address, CUdeviceptr *base,
                    size_t *size);
Result getPointerAttribute(Client &client, CUdeviceptr address,
                           CUpointer_attribute attribute, void *value);
/// Unlike the above, ordinary memory gives zeros and no error.
Result getPointerAttributes(Client &client, CUdeviceptr address,
                            llvm::ArrayRef<CUpointer_attribute> attributes,
                            void **values);

/// For CUDA_MEMCPY2D, CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER.
template <typename Params>
Result copyRegion(Stream &stream, const Params &params, Timing timing);

/// Passes on the outcome of a load through the logs among its options.
Result writeLogs(Result result, unsigned count, const CUjit_option *options,
                 void **values);
/// Links one image, to itself. Programs use that to compile PTX as they run.
class Link : public Handle<Link, CUlinkState, HandleKind::Link> {
public:
  Result add(CUjitInputType type, const ImageSource &source);
  Result complete(void *&result, size_t *size);

private:
  std::string image;
};

Result getLibraryModule(Module &module, CUmodule &handle);
Result unloadModule(Module &module);

CheckedWork kernelNode(Context &context, const CUDA_KERNEL_NODE_PARAMS &params);
CheckedWork copyNode(Client &client, const CUDA_MEMCPY3D &params);

} // namespace wis::client

#endif // WIS_RUNTIME_CLIENT_CUDA_DRIVER_H
