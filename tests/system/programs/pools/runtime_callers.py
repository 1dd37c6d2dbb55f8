"""`runtime_callers.py SCENARIO C10 BINDINGS OTHER` brings in another caller of the runtime."""

import ctypes
import os
import signal
import sys
import threading

scenario, c10_path, bindings_path, other_path = sys.argv[1:]
c10 = ctypes.CDLL(c10_path, ctypes.RTLD_GLOBAL)
bindings = ctypes.CDLL(bindings_path)

# A look-up through ctypes would start CUPTI, so these come before any other file is loaded.
set_device, synchronize, call_operator = c10.set_device, c10.synchronize, c10.call_operator
begin_capture, end_capture = c10.begin_capture, c10.end_capture
queue_host_function, find_operator = c10.queue_host_function, bindings.find_operator


def start():
    assert set_device(0) == 0
    assert synchronize() == 0


def missing_device():
    start()
    print(set_device(5))


def loaded_first():
    copy = ctypes.CDLL(other_path).copy_with_bad_kind
    start()
    copy()


def loaded_later():
    start()
    ctypes.CDLL(other_path).copy_with_bad_kind()


def new_operator():
    start()
    ctypes.CDLL(other_path)
    assert find_operator(7) == 7
    call_operator()


def operator_that_was_found_before():
    start()
    ctypes.CDLL(other_path)
    call_operator()


def noticed_at_a_later_load():
    operator_that_was_found_before()
    assert ctypes.CDLL("libresolv.so.2").ns_initparse


def loaded_in_a_capture():
    start()
    assert begin_capture() == 0
    copy = ctypes.CDLL(other_path).copy_with_bad_kind
    assert end_capture() == 0
    assert find_operator(7) == 7
    copy()


def loaded_behind_a_host_function():
    start()
    assert queue_host_function() == 0
    copy = ctypes.CDLL(other_path).copy_with_bad_kind
    assert synchronize() == 0
    assert find_operator(7) == 7
    copy()


def loaded_in_a_child():
    start()
    if not os.fork():
        os._exit(not ctypes.CDLL(other_path).copy_with_bad_kind)
    assert os.wait()[1] == 0


def fork_while_the_loader_is_locked():
    libc, inside, forked = ctypes.CDLL(None), threading.Event(), threading.Event()

    @ctypes.CFUNCTYPE(ctypes.c_int)
    def stay():
        inside.set()
        return forked.wait()

    start()
    walker = threading.Thread(target=libc.dl_iterate_phdr, args=(stay, None))
    walker.start()
    inside.wait()
    if not os.fork():
        signal.alarm(10)
        os._exit(not libc.getppid() or hasattr(libc, "cudaNothing"))
    forked.set()
    walker.join()
    assert os.wait()[1] == 0


def runtime_through_ctypes():
    start()
    value = ctypes.byref(ctypes.c_int())
    ctypes.CDLL(other_path).cudaMemcpy(value, value, ctypes.c_size_t(4), 9)


def missing_device_beside_an_extension():
    loaded_later()
    print(set_device(5))


globals()[scenario]()
