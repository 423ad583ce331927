"""Virtual memory: address space is reserved at first, and committed as it is needed. New pages hold zeros."""

import ctypes
import mmap
import sys
from ctypes import c_int, c_size_t, c_uint32, c_void_p

IS_CHARGED = sys.platform == "win32"
"""Whether committed pages count against the system's memory before they are touched."""

if sys.platform == "win32":
    MEM_COMMIT, MEM_RESERVE, MEM_DECOMMIT, MEM_RELEASE, PAGE_READWRITE = 0x1000, 0x2000, 0x4000, 0x8000, 4
    system = ctypes.WinDLL("kernel32")
    system.VirtualAlloc.argtypes = c_void_p, c_size_t, c_uint32, c_uint32
    system.VirtualAlloc.restype = c_void_p
    system.VirtualFree.argtypes = c_void_p, c_size_t, c_uint32

    def reserve(size: int) -> int:
        return system.VirtualAlloc(None, size, MEM_RESERVE, PAGE_READWRITE) or 0

    def commit(address: int, size: int, is_dense: bool = False) -> bool:
        return bool(system.VirtualAlloc(address, size, MEM_COMMIT, PAGE_READWRITE))

    def decommit(address: int, size: int) -> bool:
        return bool(system.VirtualFree(address, size, MEM_DECOMMIT))

    def free(address: int, size: int) -> None:
        system.VirtualFree(address, 0, MEM_RELEASE)

else:
    PROT_NONE, MAP_FIXED, ANONYMOUS = 0, 0x10, mmap.MAP_PRIVATE | mmap.MAP_ANON
    system = ctypes.CDLL(None)
    system.mmap.argtypes = c_void_p, c_size_t, c_int, c_int, c_int, ctypes.c_long
    system.mmap.restype = ctypes.c_ssize_t
    system.mprotect.argtypes = system.madvise.argtypes = c_void_p, c_size_t, c_int
    system.munmap.argtypes = c_void_p, c_size_t

    def reserve(size: int) -> int:
        """The address of new address space, or 0 if the system refuses."""
        return max(int(system.mmap(None, size, PROT_NONE, ANONYMOUS, -1, 0)), 0)

    def commit(address: int, size: int, is_dense: bool = False) -> bool:
        """Make pages usable. If most of them will be used, huge pages save faults."""
        if is_dense and (advice := getattr(mmap, "MADV_HUGEPAGE", None)):
            system.madvise(address, size, advice)
        return not system.mprotect(address, size, mmap.PROT_READ | mmap.PROT_WRITE)

    def decommit(address: int, size: int) -> bool:
        return int(system.mmap(address, size, PROT_NONE, ANONYMOUS | MAP_FIXED, -1, 0)) == address

    def free(address: int, size: int) -> None:
        system.munmap(address, size)
