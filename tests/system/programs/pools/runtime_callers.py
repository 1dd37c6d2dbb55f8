"""`runtime_callers.py SCENARIO PYTORCH OTHER` brings another caller of the runtime in, or none."""

import ctypes
import os
import sys

scenario, torch_path, other_path = sys.argv[1:]
torch = ctypes.CDLL(torch_path)


def start():
    assert torch.set_device(0) == 0
    assert torch.synchronize() == 0


def alone():
    start()


def missing_device():
    start()
    print(torch.set_device(5))


def loaded_first():
    copy = ctypes.CDLL(other_path).copy_with_bad_kind
    start()
    copy()


def loaded_later():
    start()
    ctypes.CDLL(other_path).copy_with_bad_kind()


def only_loaded():
    start()
    ctypes.CDLL(other_path)


def loaded_in_a_capture():
    start()
    assert torch.begin_capture() == 0
    copy = ctypes.CDLL(other_path).copy_with_bad_kind
    assert torch.end_capture() == 0
    assert torch.synchronize() == 0
    copy()


def loaded_in_a_child():
    start()
    if not os.fork():
        os._exit(not ctypes.CDLL(other_path).copy_with_bad_kind)
    assert os.wait()[1] == 0


def runtime_through_ctypes():
    start()
    value = ctypes.byref(ctypes.c_int())
    ctypes.CDLL(other_path).cudaMemcpy(value, value, ctypes.c_size_t(4), 9)


def missing_device_beside_an_extension():
    loaded_later()
    print(torch.set_device(5))


globals()[scenario]()
