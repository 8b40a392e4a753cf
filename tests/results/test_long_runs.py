"""Progress, and heap profiles that outlive a SIGKILL. Each test waits for what it expects to see."""

import json
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
BIN = Path(os.environ.get("MYLNA_BUILD_DIR", HERE.parent.parent / "build")) / "bin"
ERASE = "\r\033[K"
PATIENCE = 60


def as_shown(output):
    """The lines that a terminal is left with."""
    return [line.split(ERASE)[-1] for line in output.split("\r\n")]


class LongRuns(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(prefix="mylna-long-runs-"))
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.program = cls.folder / "long_run"
        subprocess.run(["gcc", "-g", "-w", "-fno-builtin", HERE / "programs/long_run.c", "-o", cls.program], check=True)

    def start(self, *command, **arguments):
        process = subprocess.Popen(command, cwd=self.folder, env={"TERM": "xterm"}, **arguments)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def start_on_terminal(self, *command, stdin=subprocess.DEVNULL):
        self.terminal, programs_end = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        self.output = ""
        process = self.start(*command, stdin=stdin, stdout=programs_end, stderr=programs_end, start_new_session=True)
        os.close(programs_end)
        return process

    def read_until(self, pattern):
        start = len(self.output)
        while not re.search(pattern, self.output[start:]):
            self.assertTrue(select.select([self.terminal], [], [], PATIENCE)[0], self.output)
            self.output += os.read(self.terminal, 65536).decode()

    def test_the_line_never_mixes_with_the_output(self):
        process = self.start_on_terminal(BIN / "mylna", "--pretty=no", "--progress-interval=1", self.program, "talk")
        self.read_until("ready")
        self.read_until(r"--\d+-- PROGRESS: 0:00:\d\d elapsed, 1 error, 3\.0 MiB of heap in use\r\n")
        self.read_until(r"mylna: 0:00:\d\d elapsed, 1 error, 3\.0 MiB of heap in use")
        process.send_signal(signal.SIGUSR1)
        self.read_until("half a ")
        process.send_signal(signal.SIGUSR1)
        self.read_until(r"(?s)line\r\n.*mylna: ")
        process.send_signal(signal.SIGUSR1)
        self.read_until("ERROR SUMMARY.*\n")
        self.assertEqual(process.wait(), 0)
        programs = re.sub(r"(==|--)\d+\1 .*\n", "", "\n".join(as_shown(self.output)))
        self.assertEqual(programs, "ready\nhalf a line\n")

    def test_a_log_without_a_reader_does_not_end_the_program(self):
        reader, writer = os.pipe()
        os.close(reader)
        process = self.start(BIN / "mylna", self.program, "grow", stderr=writer)
        os.close(writer)
        self.assertEqual(process.wait(PATIENCE), 0)

    def test_a_slow_report_shows_that_it_works(self):
        process = self.start_on_terminal(BIN / "mylna-report", "-", stdin=subprocess.PIPE)
        self.read_until(r"Working on the report, \d+ s")
        process.stdin.close()
        self.read_until("\n")
        self.assertRegex(as_shown(self.output)[0], r"^mylna-report: .*empty")

    def massif(self, mode, file):
        return self.start(BIN / "mylna", "-q", "--tool=massif", f"--massif-out-file={file}", self.program, mode,
                          stdout=subprocess.PIPE)

    def check_profile(self, name, size):
        text = (self.folder / name).read_text()
        self.assertRegex(text, r"desc: .*SIGKILL")
        self.assertRegex(text, rf"{size} 0x\w+: first_site")
        report = subprocess.run([BIN / "mylna-report", self.folder / name], capture_output=True, text=True)
        self.assertIn("first_site", report.stdout, report.stderr)

    def test_sudden_growth_is_saved_at_once(self):
        with self.massif("killed", "killed.out") as process:
            self.assertEqual(process.wait(PATIENCE), -signal.SIGKILL)
        self.check_profile("killed.out", 51 << 20)

    def test_a_quiet_program_is_saved_in_time(self):
        profile = self.folder / "idle.out"
        with self.massif("idle", profile) as process:
            deadline = time.monotonic() + PATIENCE
            while not (profile.exists() and profile.stat().st_size) and time.monotonic() < deadline:
                time.sleep(0.05)
            process.kill()
        self.check_profile("idle.out", 3 << 20)

    def test_dhat_is_saved_too(self):
        process = self.start(BIN / "mylna", "-q", "--tool=dhat", "--dhat-out-file=dhat.out", self.program, "killed")
        self.assertEqual(process.wait(PATIENCE), -signal.SIGKILL)
        profile = json.loads((self.folder / "dhat.out").read_text())
        self.assertIn("SIGKILL", profile["ending"])
        self.assertEqual(sum(site["gb"] for site in profile["pps"]), 51 << 20)

    def test_saving_leaves_no_trace(self):
        profile = self.folder / "grown.out"
        with self.massif("grow", profile) as saved, self.massif("grow", "/dev/stdout") as streamed:
            saved.wait(PATIENCE)
            self.assertEqual(profile.read_bytes(), streamed.stdout.read())
        self.assertNotIn("SIGKILL", profile.read_text())
        self.assertEqual(list(self.folder.glob("grown.out?*")), [])


if __name__ == "__main__":
    unittest.main()
