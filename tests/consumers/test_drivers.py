"""The programs that run Valgrind and read what it says, given mylna under that name."""

import os
import re
import shutil
import unittest

from harness import COMPAT, HERE, MYLNA, Case, needs, run

VALGRIND = COMPAT / "valgrind"
WITH_COMPAT = {**os.environ, "PATH": f"{COMPAT}:{os.environ['PATH']}"}


class Drivers(Case):
    def project(self, name, file, text):
        folder = self.folder / name
        folder.mkdir()
        (folder / file).write_text(text)
        return folder

    def test_version_and_bare_call(self):
        self.assertRegex(run(VALGRIND, "--version").stdout, r"\Avalgrind-3\.\d+\.\d+\n\Z")
        self.assertEqual(run(VALGRIND).returncode, 1)

    @needs("ctest")
    def test_ctest_counts_the_defects(self):
        folder = self.project("ctest", "CMakeLists.txt", f"""
            cmake_minimum_required(VERSION 3.20)
            project(planted NONE)
            include(CTest)
            add_test(NAME faulty COMMAND {self.build("faulty.c")})""")
        self.assertEqual(run("cmake", "-B", "build", cwd=folder, env=WITH_COMPAT).returncode, 0)
        output = run("ctest", "-T", "memcheck", cwd=folder / "build").stdout
        self.assertIn(str(VALGRIND), (folder / "build" / "DartConfiguration.tcl").read_text())
        self.assert_in_order(output, "Defects: 3", "Memory Leak - 1", "Uninitialized Memory Conditional - 1")

    @needs("meson")
    def test_meson_fails_on_them(self):
        folder = self.project("meson", "meson.build", f"""project('planted')
test('faulty', find_program('{self.build("faulty.c")}'))
test('sound', find_program('true'))""")
        self.assertEqual(run("meson", "setup", "build", cwd=folder).returncode, 0)
        result = run("meson", "test", "-C", "build", "--wrapper", "valgrind --error-exitcode=1", cwd=folder,
                     env=WITH_COMPAT)
        self.assertRegex(result.stdout, r"faulty +FAIL")
        self.assertRegex(result.stdout, r"sound +OK")
        self.assertEqual(result.returncode, 1)

    @needs("perl")
    def test_perls_test_valgrind_reads_the_xml(self):
        if run("perl", "-MTest::Valgrind::Session", "-MXML::Twig", "-e1").returncode != 0:
            self.skipTest("Test::Valgrind is not installed")
        output = run("perl", HERE / "programs" / "test_valgrind.pl", VALGRIND, self.build("faulty.c"),
                     env={**os.environ, "HOME": str(self.folder)}).stdout
        for kind in ("InvalidWrite", "UninitCondition", "Leak_DefinitelyLost"):
            self.assertRegex(output, rf"not ok \d+ - {kind}")
        self.assertRegex(output, r"(?m)^ok \d+ - InvalidRead")
        self.assertRegex(output, r"overflow \(.*faulty\) \[faulty.c:10\]")


@needs("valgrind")
class Suppressions(Case):
    def silence(self, writer, reader):
        program = self.build("faulty.c")
        log = run(writer, "--leak-check=full", "--gen-suppressions=all", program).stdout
        entries = re.findall(r"(?ms)^\{$.*?^\}$", log)
        self.assertEqual(len(entries), 3, log)
        file = self.folder / "generated.supp"
        file.write_text("\n".join(entries) + "\n")
        self.assertIn("ERROR SUMMARY: 0 errors from 0 contexts (suppressed: 3 from 3)",
                      run(reader, "--leak-check=full", f"--suppressions={file}", program).stdout)

    def test_valgrinds_silence_mylna(self):
        self.silence(shutil.which("valgrind"), MYLNA)

    def test_mylnas_silence_valgrind(self):
        self.silence(MYLNA, shutil.which("valgrind"))


class EveryKindOfSuppression(Case):
    KINDS = {"Addr1", "Cond", "Value8", "Param", "Free", "Overlap", "Leak", "Mempool", "User", "FishyValue",
             "ReallocZero", "BadAlign", "UnsafeZeroSize", "SizeMismatch", "AlignMismatch", "FdBadClose", "FdBadUse",
             "FdNotClosed"}

    def test_what_is_generated_is_read_back(self):
        checked = [MYLNA, "--leak-check=full", "--track-fds=yes"]
        program = self.build("every_error.cpp", "-fno-builtin", compiler="g++")
        entries = "\n".join(re.findall(r"(?ms)^\{$.*?^\}$", run(*checked, "--gen-suppressions=all", program).stdout))
        self.assertEqual(set(re.findall(r"(?:Memcheck|CoreError):(\w+)", entries)), self.KINDS)
        for text in (entries, entries.replace("UnsafeZeroSize", "BadSize")):
            file = self.folder / "every.supp"
            file.write_text(text + "\n")
            self.assertIn("ERROR SUMMARY: 0 errors", run(*checked, f"--suppressions={file}", program).stdout)


if __name__ == "__main__":
    unittest.main()
