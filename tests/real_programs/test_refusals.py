"""What cannot run is refused with one line that names the cause, and a shell's exit status."""

import os
import resource
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ.get("MYLNA_BUILD_DIR", Path(__file__).resolve().parents[2] / "build"))
ELF = Path("/bin/true").read_bytes()
NOBODY = 65534


class Refusals(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def program(self, content, mode=0o755):
        path = self.folder / "program"
        path.write_bytes(content)
        path.chmod(mode)
        return path

    def assert_refused(self, command, status, cause, build=BUILD, **how):
        for tool in ("none", "memcheck"):
            with self.subTest(tool=tool, cause=cause):
                run = subprocess.run([build / "bin/mylna", f"--tool={tool}", *command], capture_output=True,
                                     text=True, timeout=60, **how)
                self.assertRegex(run.stderr, rf"\Amylna: .*{cause}.*\n\Z")
                self.assertEqual((run.returncode, run.stdout), (status, ""))

    def test_missing(self):
        self.assert_refused([self.folder / "absent"], 127, "absent: No such file")
        self.assert_refused(["absent-command"], 127, "absent-command: command not found")

    def test_not_executable(self):
        self.assert_refused([self.program(ELF, 0o644)], 126, "Permission denied")
        self.assert_refused([self.folder], 126, "is a directory")

    def test_unreadable(self):
        self.folder.chmod(0o755)
        for part in ("bin", "libexec"):
            shutil.copytree(BUILD / part, self.folder / part)
        self.assert_refused([self.program(ELF, 0o111)], 126, "cannot be read", self.folder,
                            user=NOBODY if os.geteuid() == 0 else None)

    def test_truncated(self):
        for size in (4, 40, 100, 5000):
            self.assert_refused([self.program(ELF[:size])], 126, "is truncated")

    def test_not_elf(self):
        self.assert_refused([self.program(b"MZ\x90\0" * 100)], 126, "neither ELF nor a script")
        self.assert_refused([self.program(b"")], 126, "is empty")

    def test_bad_interpreter(self):
        self.assert_refused([self.program(b"#!/absent\n")], 126, "bad interpreter /absent")
        self.assert_refused([self.program(b"#!/bin/sh\r\n")], 126, "CRLF")
        self.assert_refused([self.program(ELF.replace(b"/lib64/ld-", b"/lib64/no-"))], 127, "dynamic linker")

    def test_32_bit(self):
        self.assert_refused([self.program(ELF[:4] + b"\1" + ELF[5:])], 126, "32-bit")

    def test_other_architecture(self):
        aarch64 = (183).to_bytes(2, "little")
        self.assert_refused([self.program(ELF[:18] + aarch64 + ELF[20:])], 126, "another architecture")

    def test_unknown_flag(self):
        self.assert_refused(["--num-caller=3", "true"], 1, "--num-callers")

    def test_too_little_address_space(self):
        for size in (64 << 20, 1 << 30):
            self.assert_refused(["true"], 1, "ulimit -v",
                                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (size, size)))

    def test_sanitizer_builds(self):
        for flags, name in ((["-fsanitize=address"], "AddressSanitizer"), (["-fsanitize=thread"], "ThreadSanitizer"),
                            (["-fsanitize=leak"], "LeakSanitizer"),
                            (["-fsanitize=address", "-static-libasan"], "AddressSanitizer")):
            subprocess.run(["gcc", *flags, "-xc", "-", "-o", self.folder / "program"], check=True,
                           input=b"int main(void) { return 0; }")
            self.assert_refused([self.folder / "program"], 126, name)


if __name__ == "__main__":
    unittest.main()
