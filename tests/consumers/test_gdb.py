"""gdb and vgdb against running programs."""

import contextlib
import os
import pty
import resource
import select
import signal
import time
import unittest

from harness import MYLNA, PATIENCE, VGDB, Case, needs, run

GDB = ["gdb", "-nx", "-batch", "-iex", "set debug-file-directory /none", "-iex", "set sysroot /"]


def gdb_command(process, commands):
    words = [*GDB, "-iex", f"set remotetimeout {PATIENCE}"]
    for command in (f"target remote | {VGDB} --wait=30 --pid={process.pid}", *commands):
        words += ["-ex", command]
    return words


class Debugging(Case):
    TOOL = "--tool=none"

    def launch(self, scene, *flags):
        return self.start(MYLNA, "-q", self.TOOL, *flags, self.build("debuggee.c"), scene)

    def debug(self, scene, *commands):
        process = self.launch(scene, "--vgdb-stop-at=startup")
        return run(*gdb_command(process, commands)).stdout, process.communicate(timeout=PATIENCE)[0]


@needs("gdb")
class Gdb(Debugging):
    def test_breakpoints_steps_calls_and_changes(self):
        session, output = self.debug(
            "count", "break count", "continue", "next", "break twice", "continue", "backtrace", "next",
            "print doubled", "finish", "delete", "print twice(21)", "print half(5)", "print own",
            "set var setting = 100", "stepi", "continue")
        self.assert_in_order(session, "count () at", "for (int round", "twice (value=1)", "in count ()", "in main (",
                             "$1 = 2", "Value returned is $2 = 2", "$3 = 42", "$4 = 2.5", "$5 = 5",
                             "exited with code 03")
        self.assertIn("counter 112", output)

    def test_watchpoints(self):
        session, _ = self.debug("count", "break count", "continue", "watch counter", "continue", "continue", "delete",
                                "awatch counter", "continue", "delete", "rwatch setting", "continue", "continue")
        self.assert_in_order(session, "Old value = 0\nNew value = 2", "Old value = 2\nNew value = 6", "Value = 6",
                             "Value = 7", "printf(", "exited with code 03")

    def test_no_thread_misses_a_breakpoint(self):
        session, _ = self.debug("threads", "break twice", "continue", "info threads", "print own == value",
                                "ignore 1 1000", "continue", "info breakpoints")
        self.assert_in_order(session, "(tid 1)", "$1 = 1", "exited normally", "already hit 60 times")

    def test_signals_are_reported_and_passed(self):
        session, output = self.debug("signals", "continue", "continue", "continue")
        self.assert_in_order(session, "received signal SIGUSR1", "received signal SIGSEGV", "(volatile int*)8",
                             "terminated with signal SIGSEGV")
        self.assertIn("handled 10", output)

    def test_siginfo(self):
        session, _ = self.debug("signals", "continue", "print $_siginfo.si_signo", "continue",
                                "print $_siginfo.si_code", "print $_siginfo._sifields._sigfault.si_addr")
        self.assert_in_order(session, "$1 = 10", "$2 = 1", "$3 = (void *) 0x8")

    def test_catch_syscall(self):
        session, output = self.debug("count", "catch syscall write", "continue", "print twice(4)", "print $rdi",
                                     "continue", "print $rax == $rdx", "delete", "break count", "continue",
                                     "catch syscall", "continue", "continue", "continue", "continue")
        self.assert_in_order(session, "(call to syscall write)", "$1 = 8", "$2 = 1", "(returned from syscall write)",
                             "$3 = 1", "(call to syscall exit_group)", "exited with code 03")
        self.assertTrue(output.endswith(" \nstarted\ncounter 19\n"), output)

    def test_a_child_leaves_the_breakpoints_behind(self):
        session, _ = self.debug("forks", "break twice", "continue", "continue")
        self.assert_in_order(session, "twice (value=4)", "exited with code 010")

    def test_a_library_that_is_loaded_later(self):
        session, _ = self.debug("loads", "set breakpoint pending on", "break ilogb", "continue", "backtrace",
                                "continue")
        self.assert_in_order(session, "in ilogb", "libm.so.6", "in main (", "exited with code 03")

    def test_ctrl_c(self):
        process = self.launch("spins")
        self.read_until(process, "started")
        gdb = self.start(*gdb_command(process, ["set var setting = 0", "continue", "set var go_on = 0", "continue"]))
        self.read_until(process, "resumed")
        self.assertIn("another gdb", run(VGDB, f"--pid={process.pid}", input="").stdout)
        gdb.send_signal(signal.SIGINT)
        self.assert_in_order(gdb.communicate(timeout=PATIENCE)[0], "received signal SIGINT", "exited normally")

    def test_a_blocked_call_goes_on_after_a_visit(self):
        process = self.launch("reads")
        self.read_until(process, "started")
        session = run(*gdb_command(process, ["backtrace", "print twice(4)", "monitor v.info n_errs", "detach"])).stdout
        self.assert_in_order(session, "in main (", "$1 = 8", "n_errs_found 0")
        self.assertEqual(process.communicate("abc", timeout=PATIENCE)[0], "read 3\n")

    def test_core_file(self):
        if resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY:
            self.skipTest("core files are limited")
        program = self.build("debuggee.c")

        def crash(limit):
            process = self.start(MYLNA, self.TOOL, program, "crashes", cwd=self.folder,
                                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (limit, limit)))
            process.communicate(timeout=PATIENCE)
            self.assertEqual(process.returncode, -signal.SIGSEGV)
            return self.folder / f"vgcore.{process.pid}"

        self.assertFalse(crash(0).exists())
        self.assertLessEqual(crash(8192).stat().st_size, 8192)
        core = crash(resource.RLIM_INFINITY)
        self.assertLess(core.stat().st_size, 100 << 20)
        commands = ["print text", "print vast[1L << 35]", "print vast[1L << 34]", "print $_siginfo.si_signo",
                    "thread 2", "backtrace"]
        session = run(*GDB, *(f"-ex={command}" for command in commands), program, core).stdout
        self.assert_in_order(session, "signal SIGSEGV", "crashes () at", '"on the heap"', "$2 = 42", "$3 = 0",
                             "$4 = 11", "sleeps (")

    def test_stop_at_exit(self):
        process = self.launch("count", "--vgdb-stop-at=abexit")
        self.read_until(process, "target remote |")
        self.assertIn("$1 = 12", run(*gdb_command(process, ["print counter", "continue"])).stdout)
        self.assertEqual(process.wait(PATIENCE), 3)


class GdbUnderMemcheck(Gdb):
    TOOL = "--tool=memcheck"

    def test_shadow_registers(self):
        process = self.start(MYLNA, "-q", "--vgdb-error=0", "--vgdb-shadow-registers=yes", self.build("half_defined.c"))
        session = run(*gdb_command(process, ["break *loaded", "continue", "print/x $rbxs1", "print/x $xmm3s1",
                                             "print $rsps1", "print (int)getppid() > 0", "continue"])).stdout
        self.assert_in_order(session, "$1 = 0xffffffff00000000\n", "$2 = 0x" + "f" * 24 + "00000000\n", "$3 = 0\n",
                             "$4 = 1", "exited normally")

    def test_stops_at_an_error(self):
        process = self.start(MYLNA, "-q", "--vgdb-error=0", self.build("faulty.c"))
        session = run(*gdb_command(process, [
            "continue", "print count", "print twice(count)", 'eval "monitor xb %p 18", numbers',
            "monitor leak_check full definiteleak any", "next", "next", "print count", "continue", "continue"])).stdout
        self.assert_in_order(session, "Invalid write of size 4", "overflow () at", "$1 = 4", "$2 = 8",
                             "ff\t  ff", "__\t  __",
                             "24 bytes in 1 blocks are definitely lost", "count = 5;", "$3 = 5", "Conditional jump",
                             "decide () at", "exited normally")

    def test_errors_in_functions_that_memcheck_replaces(self):
        process = self.launch("misuses", "--vgdb-error=0")
        session = run(*gdb_command(process, ["continue", "backtrace", "print twice(4)", "watch setting", "continue",
                                             "backtrace", "continue", "continue"])).stdout
        self.assert_in_order(session, "Invalid free", "free ()", "in misuses ()", "$1 = 8", "Invalid read", "strlen",
                             "in misuses ()", "New value = 0", "exited normally")

    def test_a_crash_that_gdb_has_seen_does_not_wait_for_another(self):
        process = self.launch("signals", "--vgdb-error=0")
        session = run(*gdb_command(process, ["continue", "continue", "continue", "detach"])).stdout
        self.assert_in_order(session, "SIGUSR1", "Invalid read of size 4", "SIGTRAP", "SIGSEGV")
        self.assertEqual(process.wait(PATIENCE), -signal.SIGSEGV)

    def test_gdb_in_the_same_terminal(self):
        pid, terminal = pty.fork()
        if pid == 0:
            os.execve(MYLNA, [MYLNA, "-q", "--gdb", self.build("faulty.c")],
                      {"PATH": os.environ["PATH"], "TERM": "dumb"})
        self.addCleanup(os.close, terminal)
        os.write(terminal, b"print count\ncontinue\ncontinue\nquit\n")
        shown = b""
        with contextlib.suppress(OSError):
            while select.select([terminal], [], [], PATIENCE)[0]:
                shown += os.read(terminal, 4096)
        self.assert_in_order(shown.decode(), "Invalid write", "$1 = 4", "in decide ()", "finished", "exited normally")
        self.assertEqual(os.waitpid(pid, 0)[1], 0)


class Vgdb(Debugging):
    def test_the_program_cannot_tell_that_it_is_asked(self):
        process = self.launch("waits")
        self.read_until(process, "started")
        self.assertRegex(run(VGDB, f"--pid={process.pid}", "status").stdout, r"elapsed .* threads: 1, errors: 0")
        print(file=process.stdin, flush=True)
        # Waits that began again after each question would never end.
        deadline = time.monotonic() + PATIENCE
        while process.poll() is None and time.monotonic() < deadline:
            run(VGDB, f"--pid={process.pid}", "status")
        self.assertIsNotNone(process.poll())
        self.assertEqual(process.stdout.read(), "waited 0 0 -1 1 1\n")

    def test_commands(self):
        prefix = f"--vgdb-prefix={self.folder}/{os.getpid()}"
        process = self.launch("spins", prefix)
        self.read_until(process, "started")
        self.assertIn(f"use --pid={process.pid} for", run(VGDB, prefix, "-l").stdout)
        answers = run(VGDB, prefix, "v.info", "sched", "-c", "v.set", "vgdb-error", "4", "-c", "v.i", "open_fds")
        self.assert_in_order(answers.stdout, "main (debuggee.c:", "to 4", "descriptor 2: pipe")
        self.assertNotIn("socket", answers.stdout)
        refused = run(VGDB, prefix, "v.info", "nonsense")
        self.assertEqual((refused.returncode, "'nonsense' is not one of" in refused.stdout), (1, True))
        self.assertEqual(run(VGDB, prefix, "v.kill").returncode, 0)
        self.assertEqual(process.wait(PATIENCE), 1)
        self.assertEqual(run(VGDB, prefix, "-l").stdout, "")

    def test_vgdb_no(self):
        process = self.launch("reads", "--vgdb=no")
        self.read_until(process, "started")
        self.assertIn("no process", run(VGDB, f"--pid={process.pid}", "help").stdout)

    def test_a_signal_ends_the_wait_for_gdb(self):
        process = self.launch("count", "--vgdb-error=0")
        self.read_until(process, "target remote |")
        self.assertEqual(run(VGDB, f"--pid={process.pid}", "status").returncode, 0)
        process.terminate()
        self.assertEqual(process.wait(PATIENCE), -signal.SIGTERM)

    def test_it_does_so_after_one_that_the_program_handles(self):
        process = self.launch("handles", "--tool=memcheck", "--vgdb-error=1")
        self.read_until(process, "target remote |")
        process.send_signal(signal.SIGUSR1)
        self.assertEqual(run(VGDB, f"--pid={process.pid}", "status").returncode, 0)
        process.terminate()
        self.assertEqual(process.wait(PATIENCE), -signal.SIGTERM)


if __name__ == "__main__":
    unittest.main()
