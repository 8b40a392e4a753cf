"""Counts and call graphs are exact, whichever way they are collected."""
import signal
import subprocess
import unittest
from pathlib import Path

from profiles import BIN, Run, build, needs, profile

# Inline code, helpers at each call, and the trace of the simulator.
MODES = [[], ["--collect-systime=yes"], ["--cache-sim=yes", "--branch-sim=yes"]]
KNOWN = {"_start": 50, "count_down": 201, "recurse": 4, "recurse'2": 11, "strings": 31, "keep_flags": 6,
         "leaf": 13, "ping": 2, "ping'2": 9, "pong": 1, "pong'2": 3, "runs_on": 1, "run_into": 1, "dispatch": 5,
         "recover": 9, "handler": 3, "restorer": 2}


def known():
    return build("known.S", "-nostdlib", "-static")


def flow():
    return build("flow.cpp", "-pthread")


def work(rounds):
    """The instructions of one call of work()."""
    if not hasattr(work, "costs"):
        small = profile([flow(), int(signal.SIGCONT)]).own["work"]["Ir"]
        large = profile([flow(), "coroutine"]).inclusive["main", "work"]["Ir"] // 5
        work.costs = small, (large - small) // 4900
    return work.costs[0] + (rounds - 100) * work.costs[1]


class KnownCounts(unittest.TestCase):
    def test_each_function_and_call(self):
        for flags in [*MODES, ["--max-block-instructions=1"], ["--collect-jumps=yes"]]:
            with self.subTest(flags):
                found = profile([known()], *flags)
                self.assertEqual(found.instructions(), KNOWN)
                self.assertEqual(found.unbalanced(), {})
                self.assertEqual({callee: (found.calls[caller, callee], costs["Ir"])
                                  for (caller, callee), costs in found.inclusive.items() if caller == "_start"},
                                 {"count_down": (1, 201), "recurse": (1, 15), "strings": (1, 31),
                                  "keep_flags": (1, 7), "ping": (1, 15), "runs_on": (1, 3), "recover": (1, 9),
                                  "dispatch": (2, 6), "leaf": (10, 10)})

    def test_loops_that_sweep_memory(self):
        program = build("sweeps.S", "-nostdlib", "-static")
        for flags in MODES:
            with self.subTest(flags):
                found = profile([program], *flags)
                self.assertEqual(found.instructions(), {"_start": 15, "nested": 307, "nested'2": 306, "overrun": 1540,
                                                        "handler": 3, "restorer": 2})
                self.assertEqual(found.unbalanced(), {})

    def test_a_call_that_returns_into_the_next_function(self):
        program = build("last_call.S", "-nostdlib", "-static")
        for flags in MODES:
            with self.subTest(flags):
                found = profile([program], *flags)
                self.assertEqual(found.instructions(), {"_start": 35, "leaf": 10, "direct": 5, "after_direct": 10,
                                                        "indirect": 5, "after_indirect": 10})
                self.assertEqual(found.calls["direct", "after_direct"], 5)
                self.assertEqual(found.unbalanced(), {})

    def test_cachegrind(self):
        for flags in [[], ["--cache-sim=yes"]]:
            run = Run([known()], *flags, tool="cachegrind")
            self.assertEqual(run.read().instructions()["recurse"], 15)
            self.assertEqual(run.read().totals["Ir"], sum(KNOWN.values()))
            self.assertRegex(run.log, rf"I refs: +{sum(KNOWN.values())}\n")

    def test_jumps(self):
        text = profile([known()], "--collect-jumps=yes", "--dump-instr=yes").text
        self.assertIn("jcnd=99/100 0x", text)
        self.assertIn("jcnd=9/10 0x", text)
        self.assertEqual(text.count("jump=1 0x"), 2)

    def test_levels_callers_and_skipping(self):
        found = profile([known()], "--separate-recs=3").instructions()
        self.assertEqual([found["recurse"], found["recurse'2"], found["recurse'3"]], [4, 4, 7])
        self.assertEqual(profile([known()], "--separate-recs=1").instructions()["recurse"], 15)
        found = profile([known()], "--separate-callers2=le?f").instructions()
        self.assertEqual({name: cost for name, cost in found.items() if name.startswith("leaf")},
                         {"leaf'_start": 10, "leaf'keep_flags'_start": 1, "leaf'run_into'runs_on": 1,
                          "leaf'dispatch'_start": 1})
        found = profile([known()], "--fn-skip=keep_flags", "--fn-skip=run*")
        self.assertEqual(found.instructions()["_start"], 50 + 6 + 2)
        self.assertEqual((found.calls["_start", "leaf"], found.totals["Ir"]), (12, sum(KNOWN.values())))

    def test_toggling_and_dumps_at_functions(self):
        self.assertEqual(profile([known()], "--toggle-collect=recurse", "--toggle-collect=keep_*").instructions(),
                         {"recurse": 4, "recurse'2": 11, "keep_flags": 6, "leaf": 1})
        run = Run([known()], "--zero-before=recurse", "--dump-after=recurse", "--dump-before=recover")
        self.assertEqual(run.files, ["out", "out.1", "out.2"])
        self.assertEqual(run.read("out.1").instructions(), {"recurse": 4, "recurse'2": 11})
        self.assertIn("desc: Trigger: --dump-after=recurse", run.read("out.1").text)
        self.assertEqual(run.read("out.2").unbalanced(), {})
        self.assertEqual(run.read().instructions()["recover"], 9)


class ControlFlow(unittest.TestCase):
    def each_mode(self, *arguments, **more):
        for flags in MODES:
            with self.subTest(flags):
                yield profile([flow(), *arguments], *flags, **more)

    def test_recursion_and_long_chains_of_tail_calls(self):
        for found in self.each_mode("recursion"):
            own = found.instructions()
            self.assertEqual(found.inclusive["main", "fib"]["Ir"], own["fib"] + own["fib'2"])
            self.assertEqual(found.calls["fib", "fib'2"] + found.calls["fib'2", "fib'2"], 464)
            self.assertEqual(found.inclusive["main", "even"]["Ir"],
                             sum(own[name] for name in ["even", "even'2", "odd", "odd'2"]))
            self.assertEqual(found.calls["even'2", "odd'2"], 9999)

    def test_exceptions_and_longjmp(self):
        for found in self.each_mode("unwinding"):
            self.assertEqual(found.unbalanced(), {})
            self.assertEqual(found.calls["passer", "thrower"], 10)
            self.assertEqual(found.inclusive["lander", "work"]["Ir"], 5 * work(20))
            self.assertFalse({"catcher'2", "lander'2", "passer'2", "work'2"} & set(found.own))

    def test_a_coroutine_is_not_charged_while_it_waits(self):
        for found in self.each_mode("coroutine"):
            self.assertEqual(found.inclusive["body", "work"]["Ir"], 5 * work(100))
            self.assertLess(found.inclusive["body", "yield"]["Ir"], work(500))
            self.assertLess(found.inclusive["main", "resume"]["Ir"], work(500))
            self.assertEqual(found.unbalanced(), {})

    def test_a_handler_is_not_charged_to_what_it_interrupts(self):
        for found in self.each_mode("signals"):
            own = found.instructions()
            self.assertEqual(found.inclusive["main", "fib"]["Ir"], own["fib"] + own["fib'2"])
            self.assertEqual(own["work"], found.calls["on_tick", "work"] * work(1000))

    def test_parallel_threads_lose_nothing(self):
        for found in self.each_mode("threads"):
            self.assertEqual(found.inclusive["task", "work"]["Ir"], work(1000000) + work(2000000))
        run = Run([flow(), "threads"], "--separate-threads=yes")
        self.assertNotIn("work", run.read("out-01").own)
        self.assertEqual(sum(run.read(name).own["work"]["Ir"] for name in run.files),
                         work(1000000) + work(2000000))

    def test_a_child_inherits_the_costs(self):
        run = Run([flow(), "fork"], name="%p")
        self.assertEqual(sorted(run.read(name).own["work"]["Ir"] for name in run.files),
                         [work(100), work(100) + work(1000)])

    def test_a_vfork_child_leaves_its_parents_calls_open(self):
        for found in self.each_mode("spawn"):
            self.assertEqual(found.inclusive["main", "work"]["Ir"], work(100))
            self.assertNotIn("main'2", found.own)
            self.assertGreater(sum(costs["Ir"] for (_, callee), costs in found.inclusive.items()
                                   if callee == "main"), work(100))

    def test_plugins_at_one_address(self):
        plugins = [build("plugin.c", "-shared", "-fPIC", f"-DNAME={name}") for name in ["first", "other"]]
        found = profile([flow(), "plugins", *plugins])
        self.assertEqual([found.calls["entry", "first"], found.calls["entry", "other"]], [3, 3])
        self.assertEqual(found.unbalanced(), {})

    def test_a_fatal_signal_writes_the_profile(self):
        for number in [signal.SIGINT, signal.SIGSEGV]:
            self.assertEqual(profile([flow(), int(number)], status=-number).own["work"]["Ir"], work(100))

    def test_the_file_says_how_the_program_ended(self):
        for tool in ["callgrind", "cachegrind"]:
            self.assertIn("desc: Program ended: signal 11 (SIGSEGV)\n",
                          profile([flow(), 11], tool=tool, status=-11).text)
        self.assertIn("desc: Program ended: exit status 1\n", profile(["false"], status=1).text)
        self.assertNotIn("Program ended", profile(["true"]).text)

    def test_a_name_that_matches_nothing_is_told(self):
        log = Run([flow(), "recursion"], "-q", "--toggle-collect=fib", "--toggle-collect=renamed", "--zero-before=odd",
                  "--dump-after=lander").log
        self.assertEqual([line.split()[2] for line in log.splitlines()],
                         ["--toggle-collect=renamed", "--dump-after=lander"])

    def test_a_small_code_cache_changes_nothing(self):
        self.assertEqual(profile([flow(), "unwinding"], "--code-cache-size=524288").inclusive,
                         profile([flow(), "unwinding"]).inclusive)

    def test_runs_repeat_exactly(self):
        first, second = (profile([flow(), "unwinding"], "--cpu=x86-64-v2", "--cache-sim=yes") for _ in range(2))
        self.assertEqual((first.own, first.inclusive), (second.own, second.inclusive))

    def test_stubs_and_stripped_programs(self):
        found = profile([flow(), "unwinding"], "--skip-plt=no")
        self.assertEqual(found.calls["lander", "_setjmp@plt"], 5)
        stripped = build("flow.cpp", "-pthread", "-s")
        costs = profile([stripped, "recursion"]).instructions(stripped)
        named = profile([flow(), "recursion"]).instructions()
        self.assertEqual([name[:2] + name[-2:] for name, cost in costs.items() if cost == named["fib'2"]],
                         ["0x'2"])

    def test_the_loaders_entry_is_not_named_after_the_function_before_it(self):
        loader = Path("/lib64/ld-linux-x86-64.so.2").resolve()
        entry = int.from_bytes(loader.read_bytes()[24:32], "little")
        callers = {caller for caller, _ in profile([flow(), "recursion"]).calls}
        self.assertTrue({"_start", f"{entry:#018x}"} & callers)
        self.assertNotIn("_dl_help", callers)

    def test_inlined_functions(self):
        self.assertRegex(profile([flow(), "coroutine"]).text, r"cfn=square.* \[inlined in work\]\ncalls=25500 ")
        self.assertNotIn("inlined", profile([flow(), "coroutine"], "--inlined-functions=no").text)


class Requests(unittest.TestCase):
    def calls(self, letters, *flags, **more):
        run = Run([build("requests.c"), letters], *flags, **more)
        each = profile([build("requests.c"), "w"]).own["work"]["Ir"]
        return {name: run.read(name).own["work"]["Ir"] / each for name in run.files}

    def test_dump_and_zero(self):
        self.assertEqual(self.calls("wdwwnwzwww"), {"out.1": 1, "out.2": 2, "out": 3})
        self.assertEqual(self.calls("wdwwnwzwww", "--combine-dumps=yes"), {"out": 6})

    def test_toggle_and_instrumentation(self):
        self.assertEqual(self.calls("wwtwtw"), {"out": 3})
        self.assertEqual(self.calls("wtwwtw", "--collect-atstart=no", "--cache-sim=yes"), {"out": 2})
        self.assertEqual(self.calls("w+ww-w+w", "--instr-atstart=no"), {"out": 3})
        self.assertEqual(self.calls("w[ww]w", "--instr-at-start=no", tool="cachegrind"), {"out": 2})

    def test_periodic_dumps_add_up(self):
        run = Run([build("memory.c")], "--dump-every-bb=100000")
        self.assertGreater(len(run.files), 3)
        self.assertEqual(sum(run.read(name).inclusive["main", "chase"]["Ir"] for name in run.files),
                         profile([build("memory.c")]).own["chase"]["Ir"])

    def test_atomics_and_system_calls(self):
        self.assertEqual(profile([build("memory.c")], "--collect-bus=yes").own["count"]["Ge"], 7)
        self.assertEqual(profile([known()], "--collect-systime=nsec").own["recover"]["sysCount"], 1)

    def test_a_file_that_cannot_be_written(self):
        done = subprocess.run([BIN / "mylna", "--tool=callgrind", "--callgrind-out-file=/nowhere/out", known()],
                              capture_output=True, text=True)
        self.assertIn("/nowhere/out", done.stderr)
        self.assertEqual((done.returncode, done.stderr.count("I   refs")), (1, 0))


@needs("valgrind")
class AgainstValgrind(unittest.TestCase):
    def test_the_programs_own_functions(self):
        ours = profile([flow(), "recursion"]).instructions(flow())
        theirs = profile([flow(), "recursion"], runner="valgrind").instructions(flow())
        for name in ["main", "fib", "fib'2", "even", "even'2", "odd", "odd'2"]:
            self.assertEqual(ours[name], theirs[name], name)

    def test_simulated_events(self):
        flags = ["--cache-sim=yes", "--branch-sim=yes", "--I1=32768,8,64", "--D1=32768,8,64", "--LL=262144,16,64"]
        for tool in ["callgrind", "cachegrind"]:
            ours, theirs = (profile([build("memory.c", "-static")], *flags, tool=tool, runner=runner)
                            for runner in [BIN / "mylna", "valgrind"])
            for name in ["fill", "chase"]:
                for event in ["Ir", "Dr", "Dw", "D1mr", "D1mw", "DLmr", "DLmw", "Bc", "Bcm"]:
                    expected = theirs.own[name][event]
                    self.assertAlmostEqual(ours.own[name][event], expected, delta=max(20, expected / 100),
                                           msg=f"{tool} {name} {event}")

    def test_callgrind_annotate_reads_our_file(self):
        run = Run([known()], "--compress-strings=yes", "--compress-pos=yes", "--dump-instr=yes")
        text = subprocess.check_output(["callgrind_annotate", "--inclusive=yes", "--auto=no", run.folder / "out"],
                                       text=True)
        self.assertRegex(text, rf"{sum(KNOWN.values())} .*PROGRAM TOTALS")
        self.assertRegex(text, r"\n *15 .*:recurse ")
