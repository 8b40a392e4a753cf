"""What mylna 0.1.0 wrote for app.cpp (g++ -g -O0), in every format that it reads, still opens whole.

Only the folders in those files were renamed. Neither they nor app.cpp may be edited or made again.
"""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
FILES = HERE / "0.1.0"
BIN = Path(os.environ.get("MYLNA_BUILD_DIR", HERE.parents[1] / "build")).resolve() / "bin"


def report(*arguments):
    result = subprocess.run([BIN / "mylna-report", *arguments], cwd=FILES, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return result.stdout


class OldFiles(unittest.TestCase):
    def assert_holds(self, text, *parts):
        for part in parts:
            self.assertIn(part, text)
        self.assertNotIn("Warning", text)

    def test_errors(self):
        for file in ("errors.json", "errors.xml"):
            with self.subTest(file):
                self.assert_holds(
                    report(file), "Invalid read of size 1\n   at store::errors() (app.cpp:22)\n   by main",
                    "Seen 3 times", "Uninitialised value was created by a heap allocation", "Syscall param write(buf)",
                    "Open file descriptor 3: /dev/null", "16 bytes in 1 blocks are definitely lost",
                    "4 distinct errors and 1 distinct leak in 1 process")
        self.assert_holds(report("errors.json", "errors.xml"), "4 distinct errors and 1 distinct leak in 2 processes")

    def test_a_fatal_signal(self):
        for file in ("crash.json", "crash.xml"):
            with self.subTest(file):
                self.assert_holds(report(file), "signal 6 (SIGABRT)", "by main (app.cpp:35)", "2 distinct errors")

    def test_profiles(self):
        for file, event, total, functions, name, cost in [
                ("work.callgrind", "Ir", 10897, 29, "store::square(long)", 2000),
                ("folded.callgrind", "Ir", 10897, 19, "store::work(long)", 9020),
                ("work.cachegrind.gz", "Ir", 126699, 307, "store::work(long)", 9018),
                ("work.pprof", "samples", 39, 6, "store::square(long)", 3),
                ("leaks.kcg", "DB", 16, 3, "malloc", 16),
                ("memory.kcg", "curB", 16, 3, "malloc", 16)]:
            with self.subTest(file):
                profile = json.loads(report("--json", file))["profiles"][0]
                costs = {function["name"]: function["self"][event] for function in profile["functions"]}
                self.assertEqual((profile["totals"][event], len(profile["functions"]), costs[name]),
                                 (total, functions, cost))

    def test_a_heap(self):
        self.assert_holds(report("work.massif"), "4,008 bytes", "4,000 bytes in 1 block, 1 of them short-lived",
                          "store::work(long) (app.cpp:15)")

    def test_each_makes_a_page(self):
        for file in sorted(FILES.iterdir()):
            if file.suffix != ".supp":
                with self.subTest(file.name):
                    self.assertIn("</script>", report("--html=-", file.name))

    def test_suppressions(self):
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["g++", "-g", "-O0", HERE / "app.cpp", "-o", f"{folder}/app"], check=True)
            for file in ("written.supp", "generated.supp"):
                with self.subTest(file):
                    log = subprocess.run([BIN / "mylna", "--leak-check=full", "--track-fds=yes",
                                          f"--suppressions={FILES / file}", f"{folder}/app", "errors"],
                                         capture_output=True, text=True, timeout=90).stderr
                    self.assertIn("0 errors from 0 contexts (suppressed: 7 from 5)", log)
