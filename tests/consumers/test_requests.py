"""The core client requests, and the options that watch descriptors and symbols."""

import os
import unittest

from harness import MYLNA, Case, run


@unittest.skipUnless(os.path.exists("/usr/include/valgrind/valgrind.h"), "valgrind.h is not installed")
class Requests(Case):
    def run_program(self, argument, *flags):
        return run(MYLNA, "-q", "--tool=none", *flags, self.build("requests.c", "-fno-builtin"), argument)

    def test_core_requests(self):
        plugin = self.build("requests.c", "-DPLUGIN", "-shared", "-fPIC", name="plugin.so")
        self.assert_in_order(
            self.run_program(plugin).stdout, "** [  -42|ab  |xy|10000000000|  q|2.5|%|%n|end]\n", "** printed 45\n",
            "main (requests.c:", "VALGRIND_CLO_CHANGE is ignored", "(vgdb-error 77)", "'nonsense' not recognised",
            "called 1234\nwrapped 1012\nreplaced 9 -3 9\nrequests.c:", "commands 0 1")

    def test_track_fds(self):
        result = self.run_program("descriptors", "--track-fds=yes", "--error-exitcode=9")
        self.assert_in_order(result.stdout, "File descriptor 3: /dev/null is already closed", "Previously closed",
                             "Originally opened", "File descriptor 77 was never created",
                             "Open file descriptor 3: /dev/zero", "misuse_descriptors (requests.c:")
        self.assertEqual(result.returncode, 9)

    def test_modify_fds_reuses_no_number(self):
        output = self.run_program("descriptors", "--track-fds=yes", "--modify-fds=yes").stdout
        closed = int(output.split("File descriptor ")[1].split(":")[0])
        self.assertGreater(closed, 100)
        self.assertIn(f"left open: {closed - 1}\n", output)

    def test_require_text_symbol(self):
        self.assertEqual(self.run_program("descriptors", "--require-text-symbol=:libc.so*:mall?c").returncode, 0)
        result = self.run_program("descriptors", "--require-text-symbol=:libc.so*:no_such_function")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout, r"libc\.so\S* has no function .*no_such_function")


if __name__ == "__main__":
    unittest.main()
