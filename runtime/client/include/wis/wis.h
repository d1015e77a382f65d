/* libwis: compile PTX, and run its kernels on a WIS server's devices.
 *
 * Any thread may call any function. The first call that needs a device connects
 * to this user's server, and starts one if there is none. */

#ifndef WIS_WIS_H
#define WIS_WIS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum WisStatus {
  WIS_OK = 0,
  WIS_INVALID_ARGUMENT = 1,
  WIS_OUT_OF_MEMORY = 2,
  /* There is no server, or it has no such device. */
  WIS_NO_DEVICE = 3,
  /* The PTX or blob is broken, or uses something that WIS lacks. */
  WIS_INVALID_CODE = 4,
  WIS_NOT_FOUND = 5,
  WIS_NOT_SUPPORTED = 6,
  /* A kernel faulted or the device was lost. Every later call fails too. */
  WIS_DEVICE_FAILED = 7
} WisStatus;

/* Why this thread's last failed call failed. Valid until its next failure. */
const char *wisErrorMessage(void);

/* Compiling needs no server. */

typedef struct WisBlob {
  void *bytes;
  size_t size;
} WisBlob;

/* Compiles PTX text or a fatbin to a blob, which can be stored and loaded on
 * any device. `name` stands for the source in error messages, and may be null.
 */
WisStatus wisCompile(const void *source, size_t size, const char *name,
                     WisBlob *blob);
void wisBlobFree(WisBlob *blob);

/* Each thread has a current device, at first device 0. */

typedef struct WisDeviceInfo {
  /* These last as long as the process. `kind` is "cpu" or "cuda". */
  const char *kind;
  const char *name;
  uint64_t memoryBytes;
  uint32_t multiprocessors;
  /* The most shared memory that a block can have. */
  uint32_t sharedBytes;
} WisDeviceInfo;

WisStatus wisDeviceCount(int *count);
WisStatus wisDeviceInfo(int device, WisDeviceInfo *info);
WisStatus wisDeviceSelect(int device);

/* A stream runs its work in order. Null is the current device's default stream.
 * A WisStream is also a cudaStream_t for WIS's CUDA libraries. */

typedef struct CUstream_st *WisStream;

WisStatus wisStreamCreate(WisStream *stream);
/* Its work still runs. */
WisStatus wisStreamDestroy(WisStream stream);
WisStatus wisStreamWait(WisStream stream);

typedef enum WisMemory {
  WIS_MEMORY_DEVICE = 0,
  /* Host memory that kernels can use too, and that copies fastest. */
  WIS_MEMORY_PINNED = 1
} WisMemory;

WisStatus wisAllocate(WisMemory kind, size_t size, void **pointer);
/* Waits for all queued work. Accepts null. */
WisStatus wisFree(void *pointer);

/* Either side may be any memory. Ordinary host memory has been read, or
 * written, by the time that the call returns. */
WisStatus wisCopy(WisStream stream, void *to, const void *from, size_t size);

/* A module serves every device, and each has its own copy of the variables. */

typedef struct CUlib_st *WisModule;
typedef struct CUkern_st *WisKernel;

/* Loads a blob, PTX text or a fatbin, and keeps a copy of it. A kernel is
 * compiled for a device when it is first launched there. */
WisStatus wisModuleLoad(const void *image, size_t size, WisModule *module);
WisStatus wisModuleUnload(WisModule module);
WisStatus wisModuleKernel(WisModule module, const char *name,
                          WisKernel *kernel);
/* A variable on the current device. One of the results may be null. */
WisStatus wisModuleVariable(WisModule module, const char *name, void **pointer,
                            size_t *size);

typedef struct WisShape {
  uint32_t grid[3];
  uint32_t block[3];
  /* Dynamic shared memory for each block. */
  uint32_t sharedBytes;
} WisShape;

/* `arguments` has a pointer to the value of each of the kernel's parameters. */
WisStatus wisLaunch(WisStream stream, WisKernel kernel, const WisShape *shape,
                    void **arguments);

#ifdef __cplusplus
}
#endif

#endif /* WIS_WIS_H */
