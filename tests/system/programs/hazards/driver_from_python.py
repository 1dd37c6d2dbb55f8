"""Uses the driver through ctypes; the argument names the function to run."""

import ctypes
import faulthandler
import subprocess
import sys

cuda = ctypes.CDLL("libcuda.so.1")
context, buffer = ctypes.c_void_p(), ctypes.c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
cuda.cuMemAlloc_v2(ctypes.byref(buffer), ctypes.c_size_t(256))


def free_twice():
    cuda.cuMemFree_v2(buffer)
    print(cuda.cuMemFree_v2(buffer))  # the second free


def read_device_memory():
    faulthandler.enable()
    subprocess.run(["true"], check=True)  # its vfork child resets the signal handlers
    ctypes.c_int.from_address(buffer.value).value += 1  # the access


globals()[sys.argv[1]]()
