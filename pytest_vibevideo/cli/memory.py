"""How a short command takes memory. A process that belongs to the user, such as pytest's, is left as it is."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def reuse_freed_memory() -> None:
    """Each layer of Whisper takes 100 MB and frees it, and asking the kernel anew each time is a quarter of its work.

    Call it before any thread starts, since only the first arena can keep a block that large.
    """
    if platform.libc_ver()[0] == "glibc":
        for parameter, value in ((_M_ARENA_MAX, 1), (_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, -1)):
            ctypes.CDLL(None).mallopt(parameter, value)
