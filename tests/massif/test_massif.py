import signal
import subprocess
import unittest

from heaps import BIN, Run, build, known, needs

MIB = 1 << 20


class Peaks(unittest.TestCase):
    def test_a_peak_that_no_free_follows(self):
        peak = known("sites").peak
        self.assertEqual((peak.heap, peak.extra), (50001, 23))
        self.assertEqual(peak.tree, {(): 50001, ("late",): 50001, ("late", "sites"): 50001,
                                     ("late", "sites", "main"): 50001})

    def test_figures_by_site(self):
        figures = known("sites").figures
        self.assertEqual(+figures["scratch"], {"bytes": 100000, "blocks": 1000, "short_lived": 1000})
        self.assertEqual(+figures["xmalloc"], {"bytes": 40000, "blocks": 1})
        self.assertEqual(+figures["late"], {"peak": 50001, "bytes": 50001, "blocks": 1, "unfreed_bytes": 50001,
                                            "unfreed_blocks": 1})

    def test_the_peak_of_threads_is_exact(self):
        heap = known("threads", "--threshold=0")
        self.assertEqual(heap.peak.sites()["hold"], 4 * (3000 * 96 + 32))
        self.assertNotIn("scratch", heap.peak.sites())
        self.assertEqual((heap.figures["hold"]["blocks"], heap.figures["hold"]["unfreed_bytes"]), (60000, 0))
        self.assertEqual(heap.figures["scratch"]["short_lived"], 60000)
        self.assertEqual(max(each.total for each in heap.snapshots), heap.peak.total)

    def test_failed_allocations_count_for_nothing(self):
        self.assertEqual(known("failures").peak.heap, 10)

    def test_blocks_of_every_size_keep_their_bytes_and_are_freed_whole(self):
        figures = Run([build("sizes.c")]).read().figures["survives"]
        self.assertEqual((figures["unfreed_bytes"], figures["unfreed_blocks"]), (0, 0))
        self.assertGreater(figures["blocks"], 1000)

    def test_a_failing_new_throws(self):
        self.assertIn(800000, Run([build("containers.cpp"), "throw"]).read().peak.sites().values())

    def test_threads_that_ask_about_the_arena(self):
        self.assertEqual(Run([build("arena.c")]).read().peak.sites()["main"], 50000)

    def test_a_static_program(self):
        self.assertEqual(Run([build("known.c", "-static"), "sites"]).read().peak.sites()["late"], 50001)

    def test_thousands_of_stacks_keep_their_sum(self):
        heap = known("branches")
        self.assertEqual(heap.figures["branches"]["peak"], 64 << 13)
        self.assertEqual(heap.peak.tree[("branches",) * 5], 64 << 13)


class Options(unittest.TestCase):
    def test_alloc_fn(self):
        self.assertEqual(set(known("sites", "--alloc-fn=xm*", "--alloc-fn=sites").figures),
                         {"scratch", "table", "buffer", "late"})

    def test_ignore_fn(self):
        peak = known("sites", "--ignore-fn=late", "--ignore-fn=table", "--alloc-fn=xmalloc").peak
        self.assertEqual(peak.sites(), {"buffer": 10000})

    def test_ignore_fn_looks_past_frames_without_a_name(self):
        program = build("vendor.c", "-DAPP", build("vendor.c", "-shared", "-fPIC", "-s"))
        self.assertEqual(Run([program], "--ignore-fn=vendor_start").read().peak.heap, 4000)
        self.assertEqual(Run([program], "--ignore-fn=main").read().peak.heap, 500000)

    def test_the_file_says_how_the_program_ended(self):
        self.assertIn("desc: (none); Program ended: exit status 1\n", Run(["false"], status=1).read().text)

    def test_depth_and_threshold(self):
        peak = known("sites", "--ignore-fn=late", "--depth=2", "--threshold=25").peak
        self.assertEqual(peak.tree, {(): 50000, ("xmalloc",): 40000, ("xmalloc", "table"): 40000,
                                     ("in 1 place, below massif's threshold",): 10000})

    def test_admin_and_alignment(self):
        self.assertEqual(known("failures", "--heap-admin=100", "--alignment=64").peak.extra, 154)

    def test_heap_off(self):
        self.assertEqual(known("sites", "--heap=no").peak.total, 0)

    def test_snapshots_are_bounded_and_in_order(self):
        for case, unit, fewest in ("threads", "i", 10), ("threads", "B", 10), ("threads", "ms", 2), ("paced", "ms", 10):
            with self.subTest(case=case, unit=unit):
                heap = known(case, "--max-snapshots=20", "--detailed-freq=1", f"--time-unit={unit}")
                times = [each.time for each in heap.snapshots]
                self.assertTrue(fewest <= len(times) <= 20, times)
                self.assertEqual(times, sorted(times))
                self.assertEqual([each.tree[()] for each in heap.snapshots], [each.heap for each in heap.snapshots])

    def test_time_in_instructions(self):
        before, after = known("spin").snapshots[1:3]
        self.assertAlmostEqual(after.time - before.time, 3000000, delta=50)

    def test_time_in_bytes(self):
        self.assertEqual([each.time for each in known("spin", "--time-unit=B").snapshots], [0, 40008, 90032])

    def test_stacks(self):
        for unit in ("i", "B"):
            with self.subTest(unit):
                heap = known("stack", "--stacks=yes", f"--time-unit={unit}")
                self.assertAlmostEqual(heap.peak.stacks, 1004000, delta=4000)
                self.assertLess(heap.snapshots[-1].stacks, 2000)
                self.assertGreater(len(heap.snapshots), 40)

    def test_stacks_of_threads(self):
        heap = known("threads", "--stacks=yes")
        self.assertEqual(heap.figures["hold"]["blocks"], 60000)
        self.assertTrue(0 < heap.peak.stacks < 20000, heap.peak.stacks)

    def test_pages_as_heap(self):
        heap = known("pages", "--pages-as-heap=yes")
        self.assertIn("(page allocation syscalls)", heap.text)
        self.assertEqual(sum(size for path, size in heap.peak.tree.items() if path[-1:] == ("pages",)), 100 * MIB)
        self.assertLess(heap.peak.heap, 110 * MIB)
        self.assertAlmostEqual(heap.peak.heap - heap.snapshots[-1].heap, 60 * MIB, delta=MIB // 16)


class Processes(unittest.TestCase):
    def test_every_ending_writes_the_file(self):
        for case, status in (("exec", 0), ("crash", -signal.SIGSEGV), ("interrupt", -signal.SIGINT)):
            with self.subTest(case):
                self.assertEqual(known(case, status=status).peak.sites(), {"late": 50001})

    def test_a_child_inherits_the_heap(self):
        run = Run([build("known.c"), "fork"], name="out.%p")
        self.assertEqual(sorted(run.read(name).peak.heap for name in run.files), [40000, 90001])

    def test_an_unwritable_file_stops_the_run(self):
        for name in ("absent/out", "."):
            run = Run(["echo", "ran"], name=name, status=1)
            self.assertIn("cannot write the profile", run.log)
            self.assertEqual(run.output, "")

    def test_requests_and_monitor_commands(self):
        run = Run([build("known.c"), "requests"])
        self.assertEqual(run.read().peak.heap, 6000)
        self.assertEqual([(each.heap, each.kind) for each in run.read("massif.vgdb.out").snapshots], [(1000, "empty")])
        self.assertEqual(run.read("detailed").snapshots[0].tree["request", "requests"], 5000)
        self.assertEqual([each.heap for each in run.read("all").snapshots][:5], [0, 1000, 3000, 6000, 5000])
        self.assertIn("absent/file", run.log)


class Consumers(unittest.TestCase):
    def test_the_report_names_the_users_code(self):
        heap = Run([build("containers.cpp")]).read()
        report = subprocess.check_output([BIN / "mylna-report", heap.path], text=True)
        self.assertRegex(report, r"800,000.*containers.cpp")

    @needs("ms_print")
    def test_valgrinds_ms_print_reads_the_file(self):
        self.assertRegex(subprocess.check_output(["ms_print", known("sites").path], text=True), r"\(50,001B\).*late")

    @needs("valgrind")
    def test_the_peak_agrees_with_valgrinds(self):
        for command in ([build("known.c"), "families"], [build("containers.cpp")]):
            with self.subTest(command[0].name):
                theirs = Run(command, "--peak-inaccuracy=0", runner="valgrind").read().peak
                self.assertEqual(Run(command).read().peak.heap, theirs.heap)
