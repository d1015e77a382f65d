"""Runs one kernel of a PTX module through CUDA's driver API, whoever provides it."""

import ctypes
from collections.abc import Sequence


class CudaError(Exception):
    pass


class Driver:
    def __init__(self) -> None:
        self.library = ctypes.CDLL("libcuda.so.1")
        self.call("cuInit", 0)
        context = ctypes.c_void_p()
        self.call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.call("cuCtxSetCurrent", context)

    def call(self, name: str, *arguments: object) -> None:
        status = getattr(self.library, name)(*arguments)
        if status != 0:
            text = ctypes.c_char_p()
            self.library.cuGetErrorName(status, ctypes.byref(text))
            raise CudaError(f"{name}: {(text.value or b'').decode()}")

    def load(self, ptx: bytes) -> ctypes.c_void_p:
        module = ctypes.c_void_p()
        self.call("cuModuleLoadData", ctypes.byref(module), ptx)
        return module

    def run(
        self,
        module: ctypes.c_void_p,
        name: str,
        buffers: Sequence[bytes],
        threads: int,
        blocks: int = 1,
    ) -> bytes:
        """Passes a pointer to a copy of each buffer, and returns what the last one then holds."""
        kernel = ctypes.c_void_p()
        self.call("cuModuleGetFunction", ctypes.byref(kernel), module, name.encode())
        pointers = [ctypes.c_uint64() for _ in buffers]
        for pointer, data in zip(pointers, buffers, strict=True):
            self.call(
                "cuMemAlloc_v2", ctypes.byref(pointer), ctypes.c_size_t(len(data))
            )
            self.call("cuMemcpyHtoD_v2", pointer, data, ctypes.c_size_t(len(data)))
        # A kernel may declare more parameters than it uses.
        passed = [*pointers, pointers[-1]]
        arguments = (ctypes.c_void_p * len(passed))(*map(ctypes.addressof, passed))
        shared_bytes = 1024
        shape = (blocks, 1, 1, threads, 1, 1)
        self.call("cuLaunchKernel", kernel, *shape, shared_bytes, None, arguments, None)
        result = ctypes.create_string_buffer(len(buffers[-1]))
        self.call("cuMemcpyDtoH_v2", result, pointers[-1], ctypes.c_size_t(len(result)))
        for pointer in pointers:
            self.call("cuMemFree_v2", pointer)
        return result.raw
