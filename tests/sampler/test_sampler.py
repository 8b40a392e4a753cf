"""Runs the sampler, as an ordinary user, on programs whose split of time is known.

The programs run for a given CPU time, so the number of samples does not depend on the host's load.
"""

import bisect
import functools
import gzip
import math
import os
import random
import re
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from collections import Counter
from pathlib import Path

from pprof import Profile

PROGRAMS = Path(__file__).resolve().parent / "programs"
BUILD = Path(os.environ.get("MYLNA_BUILD_DIR", PROGRAMS.parents[2] / "build"))
WORK = Path(tempfile.mkdtemp(prefix="mylna-sampler-", dir="/tmp"))  # another user must reach it
SAMPLER = WORK / "libexec/mylna/mylna-sample"
OUT = WORK / "profile"
RATE = 1000
NOBODY = 65534
AS_USER = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}


def setUpModule():
    os.umask(0o022)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits SIG_IGN
    WORK.chmod(0o777)
    SAMPLER.parent.mkdir(parents=True)
    for name in ("mylna-sample", "mylna-broker"):
        shutil.copy(BUILD / "libexec/mylna" / name, SAMPLER.parent)
    for name, source, flags in (("split", "split.c", "-O3 -fomit-frame-pointer"), ("split-O0", "split.c", "-O0"),
                                ("two-files", "two_files.c", "-O0"),
                                ("split-pg", "split.c", "-O2 -pg"), ("split-stripped", "split.c", "-O2 -s"),
                                ("undisturbed", "undisturbed.c", "-O0"), ("forbid_perf", "forbid_perf.c", "-O0")):
        subprocess.run(["gcc", "-g", "-pthread", *flags.split(), PROGRAMS / source, PROGRAMS / "attachable.c",
                        "-o", WORK / name], check=True)


def tearDownModule():
    shutil.rmtree(WORK)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def tolerance(percent, *sample_sizes):
    """In points, for a share that was measured by samples, or for the difference of two such shares.

    Chance exceeds four standard errors in one of 15,000 runs. One more point is for start-up and exit.
    """
    return 1 + 4 * math.sqrt(percent * (100 - percent) * sum(1 / size for size in sample_sizes))


def depths_of(profile):
    return {sum(name == "descend" for name, _ in stack) for _, stack in profile.samples if "spin" in dict(stack)}


def status_of(process, key):
    return re.search(rf"{key}:\s+(\w+)", Path(f"/proc/{process.pid}/status").read_text())[1]


@functools.cache
def function_starts(path):
    frames = subprocess.run(["readelf", "-wfN", path], capture_output=True, text=True).stdout
    return sorted(int(start, 16) for start in re.findall(r"FDE .* pc=(\w+)", frames))


class SamplerTest(unittest.TestCase):
    flags: list[str] = []

    def start(self, *command, **more):
        more = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **AS_USER, **more}
        process = subprocess.Popen(command, cwd=WORK, text=True, stdin=subprocess.DEVNULL, **more)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start_sampler(self, *arguments, prefix=(), **more):
        OUT.unlink(missing_ok=True)
        flags = ["--tool=sample", f"--sample-out-file={OUT}", f"--sample-rate={RATE}", *self.flags]
        return self.start(*prefix, SAMPLER, *flags, *arguments, **more)

    def finish(self, process, status=0):
        self.output, self.log = process.communicate(timeout=120)
        if re.search("perf events are not available|ptrace_scope", self.log) and process.returncode == 1 != status:
            self.skipTest(self.log)
        self.assertEqual(process.returncode, status, self.log)

    def sample(self, *arguments, **more):
        self.finish(self.start_sampler(*arguments, **more))
        return Profile(OUT)

    def check_shares(self, *arguments):
        profile = self.sample(*arguments)
        truth = Counter()
        for name, seconds in map(str.split, self.output.splitlines()):
            truth[name] += float(seconds)
        # The scheduler's clock and the sampler's differ by what a hypervisor takes from the thread.
        self.assertAlmostEqual(math.log2(profile.seconds / truth.total()), 0, delta=1, msg=self.log)
        for name in truth:
            expected = 100 * truth[name] / truth.total()
            self.assertAlmostEqual(profile.percent(name), expected, delta=tolerance(expected, self.looks(profile)),
                                   msg=f"the share of {name}\n{self.log}")
        return profile

    def looks(self, profile):
        """The number of independent samples."""
        return profile.total

    def wait_until_running_freely(self, program):
        wait_until(lambda: (status_of(program, "TracerPid"), status_of(program, "State")) == ("0", "R"))


class EitherMethod:
    def test_inlined_without_frame_pointers(self):
        profile = self.check_shares("./split", "inlined")
        self.assertGreater(profile.percent("_start", "main", "spin"), 90)
        (function, line), _ = profile.leaves().most_common(1)[0]
        self.assertEqual(function, "spin")
        self.assertIn("@spin", (PROGRAMS / "split.c").read_text().splitlines()[line - 1])
        self.assertIn(self.method, self.log)

    def test_threads(self):
        self.check_shares("./split", "threads")

    def test_children_and_signal_frames(self):
        profile = self.check_shares("./split", "children")
        self.assertAlmostEqual(profile.percent("main", "handler"), profile.percent("medium"), delta=1)

    def test_sleep_takes_no_cpu_time(self):
        self.check_shares("./split", "asleep")

    def test_recursion(self):
        profile = self.check_shares("./split", "recursive")
        self.assertEqual(depths_of(profile), {151, 201})

    def test_generated_code(self):
        try:
            profile = self.sample("sh", "-c", "echo $$; exec ./split generated")
        finally:
            Path(f"/tmp/perf-{self.output.strip()}.map").unlink(missing_ok=True)
        self.assertGreater(profile.percent("jit named loop", "main"), 15)
        self.assertGreater(profile.percent("[generated code]", "main"), 15)

    def test_gprof_still_works(self):
        self.sample("./split-pg", "signal")
        flat = subprocess.run(["gprof", "-bp", "split-pg"], cwd=WORK, capture_output=True, text=True).stdout
        self.assertRegex(flat, r"\n *(9\d|100)\.\d+ .* handler")

    def test_calls_are_undisturbed(self):
        self.assertGreater(self.sample("--sample-rate=2000", "./undisturbed").percent("compute"), 0)

    def test_attaching_for_a_while_leaves_the_process_running(self):
        program = self.start("./split", "phases")
        program.stdout.readline()
        profile = self.sample(f"--pid={program.pid}", "--duration=0.5")
        self.assertGreater(profile.percent("main", "run_medium"), 90)
        self.wait_until_running_freely(program)

    def test_delay_duration_and_ctrl_c(self):
        # The first phase is over before the delay, however late the program starts.
        sampler = self.start_sampler("--delay=0.6", "--duration=0.5", "./split", "phases", str(time.monotonic() + 0.4),
                                     start_new_session=True)
        wait_until(lambda: sampler.poll() is not None or OUT.exists() and OUT.stat().st_size)
        os.killpg(sampler.pid, signal.SIGINT)
        self.finish(sampler, -signal.SIGINT)
        self.assertGreater(Profile(OUT).percent("run_medium"), 80)

    def test_a_signal_writes_the_file_and_reaches_the_program(self):
        sampler = self.start_sampler("./split", "phases")
        for _ in range(3):
            sampler.stdout.readline()
        sampler.send_signal(signal.SIGINT)
        self.finish(sampler, -signal.SIGINT)
        self.assertGreater(Profile(OUT).percent("main"), 90)


class PerfEvents(EitherMethod, SamplerTest):
    flags = ["--sample-method=perf"]
    method = "with perf events"

    def test_cut_stacks_are_counted(self):
        profile = self.sample("./split", "deep")
        self.assertGreater(profile.percent("[stack cut here]", "descend"), 90)
        self.assertGreater(int(re.search(r"stacks cut short: (\d+)", self.log)[1]), 0.9 * profile.total)

    def test_the_untouched_part_of_a_frame_cuts_no_stack(self):
        self.assertGreater(self.sample("./split", "sparse").percent("_start", "main", "with_buffer"), 70)

    def test_frame_pointers_lead_past_the_copy(self):
        profile = self.sample("./split-O0", "vast")
        self.assertEqual(profile.percent("main", "spin"), profile.percent("spin"))
        self.assertEqual(depths_of(profile), {11, 61})

    def test_lost_samples_are_counted(self):
        # The kernel tells of a loss with the next sample on the same CPU.
        one_cpu = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
        script = "kill -STOP $PPID; ./split inlined; kill -CONT $PPID; ./split signal"
        self.sample("--sample-rate=5000", *one_cpu, "sh", "-c", script)
        self.assertGreater(int(re.search(r"lost: (\d+)", self.log)[1]), 100)

    def test_a_deleted_program_keeps_its_names(self):
        self.assertGreater(self.sample("sh", "-c", "cp split gone; ./gone signal; rm gone").percent("handler"), 80)


class Names(SamplerTest):
    COPY = ("--sample-method=perf", "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=10000")

    def flat_profile(self):
        report = subprocess.run([BUILD / "bin/mylna-report", OUT], capture_output=True, text=True, check=True).stdout
        return report.split("== Functions by self cost")[1].split("\n==")[0]

    def test_kernel_functions(self):
        with open("/proc/kallsyms") as file:
            symbols = {words[2] for words in map(str.split, file) if int(words[0], 16)}
        if not symbols:
            self.skipTest("the kernel hides its addresses")
        profile = self.sample(*self.COPY, **dict.fromkeys(AS_USER))
        (function, _), _ = profile.leaves().most_common(1)[0]
        self.assertIn(function, symbols)
        self.assertGreater(profile.percent("[kernel]", "vfs_read"), 50)
        self.assertIn(function, self.flat_profile())

    def test_advice_where_the_kernel_is_closed(self):
        if Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip() != "2":
            self.skipTest("users may sample the kernel, or nothing")
        self.sample("--sample-rate=5000", *self.COPY)
        self.assertIn("sysctl kernel.perf_event_paranoid=1", self.log)

    def test_a_function_with_lines_of_two_files_is_one_row(self):
        self.assertGreater(len({line for _, line in self.sample("./two-files").leaves()} & {101, 201}), 1)
        self.assertEqual(len(re.findall(r"\bmixed\b", self.flat_profile())), 1, self.flat_profile())


class Ptrace(EitherMethod, SamplerTest):
    flags = ["--sample-method=ptrace"]
    method = "with ptrace"

    def looks(self, profile):
        """A sampler that waits for a CPU counts one look several times. This allows for 4 ms between looks."""
        return profile.total / 4

    def test_deep_stacks_are_whole(self):
        self.assertGreater(self.sample("./split", "deep").percent("main"), 95)

    def test_wall_clock_shows_sleep(self):
        for program in ("./split", "./split-O0"):
            profile = self.check_shares("--clock=wall", program, "asleep", "by-the-wall-clock")
            self.assertEqual(profile.percent("nap", "_start"), profile.percent("nap"))

    def test_wall_clock_leaves_calls_undisturbed(self):
        self.assertGreater(self.sample("--clock=wall", "--sample-rate=2000", "./undisturbed").percent("epoll_wait"), 0)

    def test_killing_the_sampler_leaves_the_process_running(self):
        program = self.start("./split", "phases")
        program.stdout.readline()
        sampler = self.start_sampler(f"--pid={program.pid}")
        wait_until(lambda: status_of(program, "TracerPid") != "0" or sampler.poll() is not None)
        sampler.kill()
        self.finish(sampler, -signal.SIGKILL)
        self.wait_until_running_freely(program)

    def test_threads_shorter_than_a_period_keep_their_time(self):
        profile = self.sample("--sample-rate=199", "./split", "brief")
        self.assertAlmostEqual(profile.seconds / sum(map(float, self.output.split()[1::2])), 1, delta=0.25)
        self.assertGreater(profile.percent("run_brief"), 20)

    def test_job_control(self):
        waker = "(sleep 0.2; echo waking; while kill -CONT $$; do sleep 0.1; done)"
        self.sample("sh", "-c", waker + " & kill -STOP $$; echo awake; kill $!")
        self.assertEqual(self.output, "waking\nawake\n")


class Command(SamplerTest):
    def test_falls_back_to_ptrace(self):
        self.assertGreater(self.sample("./split", "signal", prefix=["./forbid_perf"]).percent("handler"), 90)
        self.assertRegex(self.log, "(?s)with ptrace.*perf events are not available")

    def test_deep_stacks_are_whole_by_default(self):
        # Those are cut that were taken before the sampler has read the first few.
        for mode in "deep", "vast":
            profile = self.sample("--sample-rate=499", "./split", mode)
            self.assertGreater(profile.percent("_start", "main"), 70, self.log)

    def test_shallow_stacks_need_no_ptrace(self):
        self.sample("./split", "recursive")
        self.assertNotIn("deep stacks", self.log)

    def test_the_file_says_that_the_program_crashed(self):
        self.finish(self.start_sampler("sh", "-c", "ulimit -c 0; kill -SEGV $$"), -signal.SIGSEGV)
        self.assertIn(b"Program ended: signal 11 (SIGSEGV)", gzip.decompress(OUT.read_bytes()))

    def test_shots_come_most_frequent_first(self):
        self.sample("--shots=2", "./split", "recursive")
        shots = self.log.split("Stack ")[1:]
        self.assertEqual([re.search(r"by (heavy|medium) \(split.c:\d+\) \[inlined]", shot)[1] for shot in shots],
                         ["heavy", "medium"])

    def test_stripped_functions_are_told_apart(self):
        (function, _), count = self.sample("./split-stripped", "signal").leaves().most_common(1)[0]
        self.assertRegex(function, r"^split-stripped\+0x[0-9a-f]+$")

    def test_exit_status_is_the_programs(self):
        self.finish(self.start_sampler("-q", "sh", "-c", "exit 7"), 7)
        self.assertEqual(self.log, "")

    def test_go_reads_the_file(self):
        if not shutil.which("go"):
            self.skipTest("go is not installed")
        self.sample("./split", "signal")
        top = subprocess.run(["go", "tool", "pprof", "-top", OUT], capture_output=True, text=True, check=True).stdout
        self.assertRegex(top, r"cum%\n.* spin \(inline\)")

    def test_errors(self):
        (WORK / "text").write_text("not a program")
        (WORK / "text").chmod(0o755)
        cases = [(["--pid=2147483647"], 1, "there is no process 2147483647"),
                 (["--sample-out-file=/absent/x", "echo", "ran"], 1, "the profile to '/absent/x': No such file"),
                 (["--clock=wall", "--sample-method=perf", "echo"], 1, "--clock=wall needs ptrace"),
                 (["absent-program"], 127, "absent-program: command not found"),
                 (["./absent"], 127, "./absent: No such file"),
                 (["./text"], 126, "./text: not an x86-64 ELF program")]
        if AS_USER:
            cases.append(([f"--pid={os.getpid()}"], 1, "is not ours to trace"))
        for arguments, status, message in cases:
            with self.subTest(arguments):
                self.finish(self.start_sampler("-q", *arguments), status)
                self.assertRegex(self.log, f"^mylna: .*{message}.*\n$")
                self.assertEqual(self.output, "")
                self.assertFalse(OUT.exists())


class AgainstPerf(SamplerTest):
    """Both tools sample one run. Debian's programs are stripped, so perf's bare addresses are grouped by function."""

    flags = ["--sample-method=perf", "--sample-rate=1999"]

    def shares_by_perf(self, program):
        report = subprocess.check_output(["perf", "script", "-f", "-i", WORK / "perf.data", "--show-mmap-events",
                                          "-F", "comm,ip,sym,dso", f"--comms={program}"], text=True)
        mappings = re.findall(rf" {program} PERF_RECORD_MMAP2 .*\[(\w+)\(\w+\) @ (\w+).*r-xp (\S+)", report)
        bases = {path: int(start, 16) - int(offset, 16) for start, offset, path in mappings}
        samples = re.findall(r"^ *\S+ +([0-9a-f]+) (\S+) \((\S+)\)$", report, re.MULTILINE)
        counts = Counter()
        for address, name, path in samples:
            if name == "[unknown]" and path.startswith("/"):
                starts = function_starts(path)
                name = f"{Path(path).name}+{starts[bisect.bisect(starts, int(address, 16) - bases[path]) - 1]:#x}"
            counts[name] += 100 / len(samples)
        return counts, len(samples)

    def check_top_functions(self, *command):
        record = ["perf", "record", "-q", "-N", "-B", "--no-bpf-event", "-e", "task-clock:u", "-F", "2503"]
        if not (shutil.which("perf") and shutil.which(command[0])) or self.start(*record, "true").wait() != 0:
            self.skipTest(f"needs {command[0]} and a working perf")
        profile = self.sample(*command, prefix=record, stdout=subprocess.DEVNULL)
        ours = Counter()
        for count, stack in profile.samples:
            if "[kernel]" not in dict(stack):  # perf is asked for user time alone
                ours[stack[0][0]] += count
        shares, perf_total = self.shares_by_perf(command[0])
        self.assertGreater(min(ours.total(), perf_total), 200)
        for name, share in shares.most_common(3):
            if not name.startswith("_"):  # libc's aliases and inlined functions are named differently
                self.assertAlmostEqual(100 * ours[name] / ours.total(), share,
                                       delta=tolerance(share, ours.total(), perf_total), msg=name)
                self.assertIn(name, ours)

    def test_xz(self):
        generator = random.Random(1)
        words = ["".join(generator.choices("etaoinshrdlucmfw", k=generator.randint(2, 9))) for _ in range(5000)]
        (WORK / "prose").write_text(" ".join(generator.choices(words, k=300000)))
        self.check_top_functions("xz", "-6", "-T1", "-c", "prose")

    def test_sqlite(self):
        self.check_top_functions("sqlite3", ":memory:", """
            create table t(id integer primary key, name text);
            with recursive n(i) as (select 1 union all select i + 1 from n where i < 400000)
              insert into t select i, printf('%x', i * 2654435761 % 1000003) from n;
            create index by_name on t(name);
            select count(*) from t a join t b on a.name = b.name;""")


if __name__ == "__main__":
    unittest.main(verbosity=2)
