"""Other allocators than glibc's, and the C library's in programs that hide it."""

import os
import subprocess
import unittest

from harness import HERE, MYLNA, Case, library_path, needs, run


class Allocators(Case):
    def check(self, program, **arguments):
        output = run(MYLNA, "--leak-check=full", program, **arguments).stdout
        self.assert_in_order(output, "Invalid write of size 4", "overflow (faulty.c:10)",
                             "0 bytes after a block of size 16", "decide (faulty.c:17)", "finished",
                             "24 bytes in 1 blocks are definitely lost", "leak (faulty.c:22)",
                             "ERROR SUMMARY: 3 errors from 3 contexts")

    def check_library(self, name):
        path = library_path(name)
        with self.subTest("linked"):
            self.check(self.build("faulty.c", path, name=f"with-{name}"))
        with self.subTest("preloaded"):
            self.check(self.build("faulty.c"), env={**os.environ, "LD_PRELOAD": path})

    @needs("musl-gcc")
    def test_musl(self):
        for flags in ([], ["-static"]):
            with self.subTest(flags):
                self.check(self.build("faulty.c", *flags, compiler="musl-gcc", name=f"musl{len(flags)}"))

    def test_jemalloc(self):
        self.check_library("libjemalloc.so.2")

    def test_tcmalloc(self):
        self.check_library("libtcmalloc_minimal.so.4")

    def test_mimalloc(self):
        self.check_library("libmimalloc.so.2")

    def test_mimalloc_heaps(self):
        program = self.build("mimalloc_heaps.c", "-lmimalloc")
        output = run(MYLNA, "--leak-check=full", program).stdout
        results = "total 64, has 101, surv, 0 outside, 11"
        self.assertIn(results, run(program).stdout)
        self.assertIn(results, run(MYLNA, "--tool=massif", program, cwd=self.folder).stdout)
        self.assertIn(results, output)
        self.assert_in_order(output, "size 32 free'd", "mi_heap_destroy", "size 16 free'd", "size 16 free'd",
                             "0 bytes after a block of size 5", "ERROR SUMMARY: 4 errors")

    def test_jemalloc_arenas(self):
        output = run(MYLNA, "--leak-check=full", self.build("jemalloc_arenas.c", library_path("libjemalloc.so.2")))
        self.assert_in_order(output.stdout, "3 bytes inside a block of size 24 free'd", "ERROR SUMMARY: 1 errors")

    def test_tbb(self):
        output = run(MYLNA, "--leak-check=full", self.build("tbb_vector.cpp", "-ltbb", compiler="g++")).stdout
        self.assert_in_order(output, "Invalid write of size 4", "free'd", "ERROR SUMMARY: 1 errors")

    def test_private_cxx_library(self):
        for strips in ([], ["-s"]):
            with self.subTest(strips):
                library = self.build("private_runtime.cpp", "-DLIBRARY", "-shared", "-fPIC", "-static-libstdc++",
                                     "-Wl,--exclude-libs,ALL", *strips, compiler="g++", name=f"lib{len(strips)}.so")
                program = self.build("private_runtime.cpp", library, compiler="g++", name=f"private{len(strips)}")
                self.assertEqual(run(MYLNA, "-q", program).stdout, "counted 3\n")

    def test_rust_statics(self):
        program = self.folder / "statics"
        subprocess.run(["/usr/bin/rustc", "-g", HERE / "programs" / "statics.rs", "-o", program], check=True)
        self.assert_in_order(run(MYLNA, "--leak-check=full", program).stdout, "5 tables", "definitely lost",
                             "possibly lost: 0 bytes", "hashbrown", "ERROR SUMMARY: 1 errors")

    def test_trace(self):
        program = self.build("traced.cpp", "-fno-builtin", compiler="g++")
        for tool in ("memcheck", "massif"):
            output = run(MYLNA, "-q", f"--tool={tool}", "--trace-malloc=yes", program, cwd=self.folder).stdout
            lines = [r"calloc\(3,4\) = (0x[0-9A-F]+)", r"realloc\(\1,20\) = (0x\w+)", r"free\(\2\)",
                     r"posix_memalign\(0x\w+, 32, 7\) = (0x\w+)", r"free\(\3\)", r"_Znwm\(4\) = (0x\w+)",
                     r"_ZdlPvm\(\4, 4\)"]
            self.assertRegex(output, "".join(rf"--\d+-- {line}\n" for line in lines))


class StrippedStatic(Case):
    def assert_is_found(self, program):
        self.assert_in_order(run(MYLNA, "--leak-check=full", program).stdout, "Invalid write of size 4",
                             "0 bytes after a block of size 16", "Conditional jump",
                             "24 bytes in 1 blocks are definitely lost", "ERROR SUMMARY: 3 errors")

    def test_glibc_is_found(self):
        self.assert_is_found(self.build("faulty.c", "-static", "-s"))

    def test_musl_is_found(self):
        for flags in ([], ["-Wl,--gc-sections"]):
            self.assert_is_found(self.build("faulty.c", "-static", "-s", *flags, compiler="musl-gcc", name="found"))

    def test_each_function_of_musl_is_found(self):
        program = self.build("tight_strings.c", "-static", "-s", "-fno-builtin", compiler="musl-gcc", name="each")
        done = run(MYLNA, "-q", "--strict", program)
        self.assertEqual((done.returncode, done.stdout), (0, run(program).stdout))

    def test_string_functions_raise_no_error(self):
        program = self.build("tight_strings.c", "-static", "-s", "-fno-builtin")
        for cpu in ("host", "x86-64-v3", "x86-64-v2"):
            done = run(MYLNA, "-q", "--strict", f"--cpu={cpu}", program)
            self.assertEqual((done.returncode, done.stdout), (0, run(program).stdout))

    def test_unknown_allocator_is_told(self):
        program = self.build("bump_allocator.c", "-static", "-s", "-fno-builtin", compiler="musl-gcc", name="bump")
        self.assertNotIn("All heap blocks were freed", run(MYLNA, program).stdout)
        for flags, status in ((["-q"], 0), (["-q", "--strict"], 1)):
            done = run(MYLNA, *flags, program)
            self.assertIn("its heap is not checked", done.stdout)
            self.assertEqual(done.returncode, status)


if __name__ == "__main__":
    unittest.main()
