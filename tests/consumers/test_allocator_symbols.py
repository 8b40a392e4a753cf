"""Every function that an allocator exports is called here, or is known to need no replacement."""

import collections
import os
import re
import unittest

from harness import MYLNA, Case, library_path, run

# The kind and the parameters, as programs/allocator_calls.c reads them.
STANDARD = {
    "malloc": "A:s", "calloc": "Z:ns", "realloc": "A:ps", "reallocarray": "A:pns", "reallocf": "A:ps",
    "memalign": "A:as", "aligned_alloc": "A:as", "posix_memalign": "A:ras", "valloc": "A:s", "pvalloc": "A:s",
    "free": "F:p", "cfree": "F:p", "vfree": "F:p", "free_sized": "F:ps", "malloc_usable_size": "U:p",
    "malloc_size": "U:p", "malloc_good_size": "G:s", "nallocx": "G:s_",
}
JEMALLOC = {"mallocx": "A:s_", "rallocx": "A:ps_", "xallocx": "U:ps__", "sallocx": "U:p_", "dallocx": "F:p_",
            "sdallocx": "F:ps_"}
TCMALLOC = {"tc_malloc_skip_new_handler": "A:s", "MallocExtension_GetAllocatedSize": "U:p",
            "MallocExtension_GetEstimatedAllocatedSize": "G:s", "MallocExtension_GetOwnership": "Y:p"}
TBB = {"scalable_aligned_malloc": "A:sa", "scalable_aligned_realloc": "A:psa", "scalable_aligned_free": "F:p",
       "scalable_msize": "U:p", "__TBB_malloc_safer_free": "F:p_", "__TBB_malloc_safer_msize": "U:p_",
       "__TBB_malloc_safer_aligned_msize": "U:p___", "__TBB_malloc_safer_realloc": "A:ps_",
       "__TBB_malloc_safer_aligned_realloc": "A:psa_"}
MIMALLOC = {
    "mi_free_size": "F:ps", "mi_free_aligned": "F:pa", "mi_free_size_aligned": "F:psa", "mi_usable_size": "U:p",
    "mi_good_size": "G:s", "mi_check_owned": "Y:p", "mi_is_in_heap_region": "Y:p", "mi_heap_check_owned": "Y:hp",
    "mi_heap_contains_block": "Y:hp", "mi_aligned_recalloc": "Z:pnsa", "mi_aligned_offset_recalloc": "Z:pnsao",
    "mi_new": "A:s", "mi_new_nothrow": "A:s", "mi_new_n": "A:ns", "mi_new_aligned": "A:sa",
    "mi_new_aligned_nothrow": "A:sa", "mi_new_realloc": "A:ps", "mi_new_reallocn": "A:pns",
    "mi_heap_alloc_new": "A:hs", "mi_heap_alloc_new_n": "A:hns", "_aligned_malloc": "A:as",
    **{f"mi_{heap}{name}{form}": f"{kind}:{heap[:1]}{parameters}{more}"
       for heap in ("", "heap_")
       for name, kind, parameters in (("malloc", "A", "s"), ("zalloc", "Z", "s"), ("calloc", "Z", "ns"),
                                      ("realloc", "A", "ps"), ("rezalloc", "Z", "ps"), ("recalloc", "Z", "pns"),
                                      ("mallocn", "A", "ns"), ("reallocn", "A", "pns"), ("reallocf", "A", "ps"))
       for form, more in (("", ""), ("_small", ""), ("_aligned", "a"), ("_aligned_at", "ao"))},
}
CALLS = {**{prefix + name: call for name, call in STANDARD.items()
            for prefix in ("", "__", "__libc_", "mi_", "tc_", "scalable_")},
         **JEMALLOC, **TCMALLOC, **TBB, **MIMALLOC}

OTHERS = re.compile("|".join([
    # The operators, which the same rows serve for libstdc++.
    r"_Z(nw|na|dl|da).*",
    # test_allocators.py has these.
    r"mi_heap_(new.*|delete|destroy|set_default|visit_blocks)|mi_(heap_)?strn?dup|(mi_)?reallocarr|mi__?expand|mallctl",
    # They get their blocks from the others.
    r"mi_(heap_)?realpath|mi_(wcs|mbs)dup|mi_w?dupenv_s",
    # Settings, statistics and hooks, which take no block.
    r"mi_(option|stats|register|reserve|manage|process|thread|debug|arena)_.*|mi_heap_get_.*|mi_(heap_)?collect",
    r"mi_version|mi_is_redirected|mallctl(bymib|nametomib)|malloc_stats_print|(tc_)?(mallinfo|mallopt|malloc_stats)",
    r"tc_(version|(set|query)_new_mode)|MallocHook_.*|RunningOnValgrind|TCMallocGetenvSafe",
    r"mmap(64)?|mremap|munmap|sbrk",
    r"MallocExtension_([GS]etNumericProperty|GetStats|GetThreadCacheSize|MallocMemoryStats|Mark.*|Release.*|Verify.*)",
    r"scalable_allocation_(command|mode)|MallocInitializeITT|__TBB_malloc_proxy",
    # TBB's pools hand out memory that the program has given them.
    r"_ZN3rml\d+pool_.*",
    # tcmalloc's insides. The functions of MallocExtension above lead to its methods that take a block.
    r"_Z(?!n|d|N3rml).*",
]))


class Symbols(Case):
    def check(self, name, malloc="malloc", free="free"):
        path = library_path(name)
        by_address = collections.defaultdict(list)
        for line in run("nm", "-D", "--defined-only", path).stdout.splitlines():
            address, kind, symbol = line.split()
            if kind in "TWi":
                by_address[address].append(symbol)
        unknown = [names for names in by_address.values()
                   if not any(name in CALLS or OTHERS.fullmatch(name) for name in names)]
        self.assertEqual(unknown, [])
        calls = [f"{name}:{CALLS[name]}" for names in by_address.values() for name in names if name in CALLS]
        command = [self.build("allocator_calls.c"), path, malloc, free, *calls]
        for checker in ([], [MYLNA, "-q", "--leak-check=full"], [MYLNA, "-q", "--tool=massif"],
                        [MYLNA, "-q", "--tool=dhat"]):
            with self.subTest(checker[1:]):
                done = run(*checker, *command, cwd=self.folder, env={**os.environ, "LD_PRELOAD": path})
                self.assertEqual(done.stdout, "0 failures\n")

    def test_jemalloc(self):
        self.check("libjemalloc.so.2")

    def test_tcmalloc(self):
        self.check("libtcmalloc_minimal.so.4")

    def test_mimalloc(self):
        self.check("libmimalloc.so.2")

    def test_tbb(self):
        self.check("libtbbmalloc.so.2", "scalable_malloc", "scalable_free")

    def test_tbb_proxy(self):
        self.check("libtbbmalloc_proxy.so.2")


if __name__ == "__main__":
    unittest.main()
