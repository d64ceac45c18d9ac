"""Settings of the whole process."""

import ctypes
import resource

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_mallopt = getattr(ctypes.CDLL(None), "mallopt", None)


def allow_many_files() -> None:
    """Each client is a socket."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (10_240 if most == resource.RLIM_INFINITY else most, most))


def keep_freed_memory(*, keep: bool = True) -> None:
    """glibc would give a search's few megabytes back to the system, and the next would fault them in anew.

    It keeps them for each thread apart. With `keep` off, a thread still reuses what it has, but any
    further buffer of a megabyte or more goes back when it is freed.
    """
    if _mallopt:
        _mallopt(_M_MMAP_THRESHOLD, (16 if keep else 1) << 20)
        _mallopt(_M_TRIM_THRESHOLD, 32 << 20)
