"""Client requests and monitor commands, and the options that watch descriptors and symbols."""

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

    def test_leak_searches_and_monitor_commands(self):
        output = run(MYLNA, "-q", self.build("monitored.c")).stdout
        self.assert_in_order(
            output, "** first", "16 bytes in 1 blocks are still reachable in loss record 1 of 3",
            "56 (16 direct, 40 indirect) bytes in 1 blocks are definitely lost in loss record 3 of 3",
            "[16]\n  0x", "[40] indirect loss record 2", 'inside data symbol "kept"',
            "** added", "7 (+7) bytes in 1 (+1) blocks are definitely lost", "freed since the last leak_check",
            "** changed", "0 (-56) bytes in 0 (-1) blocks are definitely lost",
            "** bits", "00000000 ____0000 ffffffff", "not defined", "Invalid write", "5 bytes inside")
        self.assertEqual(output.count("Invalid write"), 1)
        self.assertNotIn("lose_list", output.split("** added")[1].split("** changed")[0])
        self.assertNotIn("lose_more", output.split("** changed")[1])

    def test_execution_trees(self):
        run(MYLNA, "--xtree-leak=yes", "--xtree-leak-file=leaks", "--xtree-memory=allocs",
            "--xtree-memory-file=memory", "--xtree-compress-strings=no", self.build("faulty.c"), cwd=self.folder)
        self.assertRegex((self.folder / "leaks").read_text(), r"(?s)events: RB PB IB DB .*fn=leak\n.*totals: 0 0 0 24 ")
        self.assertRegex((self.folder / "memory").read_text(), r"(?s)events: curB curBk.*fn=leak\n.*totals: 24 1")

    def test_full_trees_of_memory(self):
        for tool in "--tool=memcheck", "--tool=massif":
            for name in "tree", "tree.ms":
                run(MYLNA, tool, "--xtree-memory=full", f"--xtree-memory-file={name}", "--xtree-compress-strings=no",
                    self.build("turnover.c"), cwd=self.folder)
            tree = (self.folder / "tree").read_text()
            self.assert_in_order(tree, "events: curB curBk totB totBk totFdB totFdBk\n",
                                 "fn=release\n3 0 0 0 0 100 1\n",
                                 "totals: 30 1 200 4 170 3\n")
            self.assertIn(" 0 0 50 1 20 1\n", tree)
            self.assert_in_order((self.folder / "tree.ms").read_text(), "n1: 30 curB : currently allocated Bytes",
                                 "n3: 170 totFdB", ": release (turnover.c:3)\n  n0: 100 ", "n3: 3 totFdBk")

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
