"""callgrind_control steers a process that this test has started, under a prefix of its own."""
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from profiles import BIN, ENVIRONMENT, PLAIN, WORK, Profile, build


class Control(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(dir=WORK))
        self.prefix = f"--vgdb-prefix={self.folder}/vgdb"
        self.program = subprocess.Popen(
            [BIN / "mylna", "-q", "--tool=callgrind", f"--callgrind-out-file={self.folder}/out", self.prefix, *PLAIN,
             build("flow.cpp", "-pthread"), "wait"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL, env=ENVIRONMENT)
        self.enterContext(self.program)
        self.addCleanup(self.program.kill)
        self.program.stdout.readline()

    def work(self, times):
        for _ in range(times):
            self.program.stdin.write(b".")
            self.program.stdin.flush()
            self.program.stdout.readline()

    def control(self, *arguments, status=0):
        done = subprocess.run([BIN.parent / "compat/callgrind_control", self.prefix, *arguments],
                              capture_output=True, text=True, timeout=60)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def calls(self, name):
        return Profile(self.folder / name).calls["main", "work"]

    def test_dump_zero_and_instrumentation(self):
        self.control("--dump=first", str(self.program.pid))
        self.work(5)
        self.control("-z", "flow")
        self.work(2)
        self.control("-i", "off")
        self.work(4)
        self.control("--instr=on")
        self.work(1)
        self.program.stdin.close()
        self.assertEqual(self.program.wait(), 0)
        self.assertEqual([self.calls("out.1"), self.calls("out")], [1, 3])
        self.assertIn("Trigger: dump first", (self.folder / "out.1").read_text())

    def test_a_stopped_process_is_not_waited_for(self):
        self.program.send_signal(signal.SIGSTOP)
        os.waitpid(self.program.pid, os.WUNTRACED)
        self.assertIn(f"process {self.program.pid} is stopped", self.control())

    def test_looking_and_killing(self):
        self.assertRegex(self.control(), rf"^PID {self.program.pid}: .*flow wait")
        self.assertRegex(self.control("-b", "-e", "Ir"), r"Total +[\d,]+\n(.*\n)* +\[ *\d+\] +[\d,]+  main \(1 x\)")
        self.assertIn("'Dr' is not collected", self.control("-e", "Dr", status=1))
        self.assertIn("no process 'other'", self.control("-d", "other", status=1))
        self.control("-k")
        self.assertIsNotNone(self.program.wait(timeout=60))
        self.assertIn("No active", self.control())
