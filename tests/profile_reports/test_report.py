import gzip
import json
import re

from harness import CALLGRIND, FIXTURES, MASSIF, SAMPLES, ReportTest, needs

INLINED = """events: Ir
fl=a.c
fn=main
1 100
cfn=helper [inlined in main]
calls=3 7
2 300
fn=helper [inlined in main]
7 300
"""

# What Callgrind would count for main.go.
GO_COUNTS = """events: Ir
fl=main.go
fn=main.heavy
20 4
cfn=main.spin
calls=1 13
20 3000000000
fn=main.light
23 4
cfn=main.spin
calls=1 13
23 1000000000
fn=main.spin
14 1000000000
15 3000000000
"""


def flat(**costs):
    return "events: Ir\n" + "".join(f"fn={name}\n1 {cost}\n" for name, cost in costs.items())


class Counts(ReportTest):
    def test_lists_functions_then_lines(self):
        text = self.report(CALLGRIND, "-I", FIXTURES)
        self.assertRow(text, "Total: 180,069 Ir")
        self.assertRow(text, "133,772 74.29% 74.29% 8,361 fib <recursive> demo.c demo")
        self.assertRegex(text, r"demo.c:\d+ +fib <recursive> +return fib\(n - 1\)")
        self.assertLess(text.index("== Functions"), text.index("== Hot lines"))

    def test_recursion_stays_within_the_total(self):
        text = self.report("--inclusive", "--tree=both", "--threshold=100", "--auto", f"-I{FIXTURES}", CALLGRIND)
        self.assertEqual(max(float(share) for share in re.findall(r"([\d.]+)%", text)), 100)
        self.assertRow(text, "6,509 3.61% <cycle 1> is_even, is_odd")

    def test_loader_is_folded_unless_asked(self):
        self.assertNotIn("_dl_fixup", self.report("--threshold=100", CALLGRIND))
        self.assertIn("[dynamic loader]", self.report(CALLGRIND))
        self.assertIn("_dl_fixup", self.report("--threshold=100", "--unfold-loader", CALLGRIND))

    def test_inlined_functions_fold_back(self):
        self.write("p", INLINED)
        self.assertRow(self.report("p"), "300 75.00% 75.00% 3 helper (inlined)")
        self.assertRow(self.report("--fold-inlined", "p"), "400 100.00% main")
        self.assertNotIn("helper", self.report("--fold-inlined", "--callgrind", "p"))

    def test_threshold_show_and_sort(self):
        self.write("p", "events: Ir Dr\nfn=busy\n1 95 1\nfn=reader\n1 5 9\n")
        self.assertIn("(1 more;", self.report("--threshold=90", "p"))
        text = self.report("--show=dr", "--threshold=50", "p")
        self.assertRow(text, "9 90.00% reader")
        self.assertIn("(1 more;", text)
        self.assertIn("it has: Ir Dr", self.error("--sort=Dw", "p"))

    def test_threads_merge_or_stand_apart(self):
        files = [self.write("p", ""), self.write("p-01", "thread: 1\n" + flat(f=30)),
                 self.write("p-02", "thread: 2\n" + flat(f=10, g=60))]
        self.assertRow(self.report(*files), "40 40.00% f")
        self.assertRow(self.report(*files), "70 70.00% thread 2 g")
        self.assertRow(self.report("--thread=1", *files), "30 100.00% f")
        self.assertIn("==== thread 1: 30 Ir (30.00% of the total)", self.report("--separate-threads", *files))

    def test_source_is_annotated_or_said_to_be_missing(self):
        self.write("p", INLINED)
        self.assertIn("not found", self.report("--auto", "p"))
        self.write("a.c", "".join(f"line {number}\r\n" for number in range(1, 10)))
        text = self.report("--annotate=a.c", "--context=1", "p")
        self.assertRow(text, "300 75.00% => helper (inlined) (3 calls)")
        self.assertRow(text, "300 75.00% 7 line 7")
        self.assertNotIn("line 5", text)

    @needs("gcc")
    def test_disassembly(self):
        self.write("f.s", ".globl f\n.type f,@function\nf: dec %edi\njg f\nret\n.size f,.-f\n")
        self.execute("gcc", "-nostdlib", "-static", "-Wl,-ef,-Ttext=0x401000", "f.s", "-o", "app")
        self.write("p", "positions: instr\nevents: Ir\nob=/elsewhere/app\nfn=f\n"
                        "0x401000 4\n+2 4\njcnd=3/4 -2\n*\n+2 2\n")
        text = self.report("--disassemble=f", "-I.", "p")
        self.assertRow(text, "4 40.00% 0x401002 jg 0x401000 <f>")
        self.assertRow(text, "-> 0x401000 (taken 3 of 4 times)")
        self.assertIn("/elsewhere/app cannot be read", self.report("--disassemble", "p"))
        self.assertIn("--dump-instr=yes", self.error("--disassemble", self.write("q", INLINED)))

    def test_files_as_people_save_them(self):
        for fixture in CALLGRIND, MASSIF:
            clean = fixture.read_bytes()
            for variant in (b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n\r\n"), clean.replace(b"\n", b"\r"),
                            gzip.compress(clean), clean.rstrip()):
                self.assertEqual(self.report(self.write("p", variant)), self.report(fixture))


class Samples(ReportTest):
    def test_reads_a_profile_of_go(self):
        text = self.report(SAMPLES)
        self.assertRow(text, "37 370 ms 29.13% 33.86% main.mix (inlined) main.go spin")
        self.assertRow(text, "73.23% 64.9-80.2% 3.74x main.go:28 main.main")

    def test_call_sites_are_annotated(self):
        self.assertRow(self.report("--auto", "-I", FIXTURES, SAMPLES), "26.77% 19.8-35.1% 1.37x 29 light()")

    def test_merge_and_folded_stacks(self):
        stacks = dict(line.rsplit(" ", 1) for line in self.report("--folded", SAMPLES, SAMPLES).splitlines())
        self.assertEqual(stacks["runtime.main;main.main;main.heavy;main.spin;main.mix"], "54")
        self.assertEqual(sum(map(int, stacks.values())), 254)

    def test_time_beside_counts(self):
        text = self.report(SAMPLES, self.write("counts", GO_COUNTS))
        self.assertRow(text, "1.08 s 85.04% 4,000,000,000 100.00% 0.27 ns 2 main.spin")
        self.assertRow(text, "520 ms 40.94% 3,000,000,000 75.00% 0.17 ns main.go:15")
        self.assertRow(text, "85.04 1.080 1.080 2 540 ms 635 ms main.spin")
        self.assertRow(text, "0.930 1/2 main.heavy")

    def test_export_to_callgrind(self):
        self.report("--callgrind=out", SAMPLES)
        self.assertRow(self.report("--show=samples", "out"), "37 29.13% 33.86% 43 main.mix (inlined)")


class Heap(ReportTest):
    def test_sites_of_valgrinds_file(self):
        text = self.report("--tree=caller", MASSIF)
        self.assertRow(text, "Peak: 56,104 bytes")
        self.assertRegex(text, r"36,000 +64.29% +make \(demo.c:\d+\)\n +< main")

    def test_figures_of_the_whole_run(self):
        self.write("p", "desc: x\ncmd: app\ntime_unit: B\nsnapshot=0\ntime=8\nmem_heap_B=8\nmem_heap_extra_B=0\n"
                        "mem_stacks_B=0\nheap_tree=peak\nn1: 8 root\n"
                        " n3: 0 (figures by allocation stack, for mylna-report)\n"
                        "  n0: 0 frame 0x1: allocate (new_allocator.h:137)\n  n0: 0 frame 0x2: churn (a.cpp:4)\n"
                        "  n0: 0 stack 8 8000 1000 998 16 2 @ 0 1\n")
        self.assertRow(self.report("p"), "8 100.00% 8,000 1,000 998 16 2 churn (a.cpp:4)")


def samples_in_one_function(count):
    """A file in pprof's format, with a sample for each millisecond."""
    def varint(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)

    def message(*fields):
        return b"".join(varint(key << 3) + varint(value) if isinstance(value, int) else
                        varint(key << 3 | 2) + varint(len(value)) + value for key, value in fields)

    return message((1, message((1, 1), (2, 2))), (1, message((1, 3), (2, 4))),
                   (2, message((1, 1), (2, count), (2, count * 10**6))), (4, message((1, 1), (4, message((1, 1))))),
                   (5, message((1, 1), (2, 5))),
                   *((6, text) for text in (b"", b"samples", b"count", b"cpu", b"nanoseconds", b"work")))


def heap_with(churned_blocks):
    return f"""desc: (none)
cmd: app
time_unit: B
snapshot=0
time=0
mem_heap_B=1000
mem_heap_extra_B=0
mem_stacks_B=0
heap_tree=peak
n2: 1000 (heap allocation functions)
 n0: 1000 0x1: load (a.c:1)
 n4: 0 (figures by allocation stack, for mylna-report)
  n0: 0 frame 0x1: load (a.c:1)
  n0: 0 frame 0x2: churn (a.c:2)
  n0: 0 stack 1000 1000 1 0 0 0 @ 0
  n0: 0 stack 0 {16 * churned_blocks} {churned_blocks} {churned_blocks} 0 0 @ 1
"""


class Diff(ReportTest):
    def setUp(self):
        super().setUp()
        self.files = self.write("old", flat(same=500, grew=400, gone=100)), \
            self.write("new", flat(same=500, grew=520, added=30))

    def test_shows_what_changed(self):
        text = self.report("--diff", *self.files)
        for row in "1,000 1,050 +50 +5.00% Ir", "400 520 +120 +30.00% grew", "100 0 -100 -100.00% gone", \
                "0 30 +30 new added":
            self.assertRow(text, row)
        self.assertNotIn("same", text)

    def test_gate(self):
        self.report("--diff", "--fail-above=5", *self.files)
        self.report("--diff", "--fail-above=0", *reversed(self.files))
        self.assertIn("(+5.00%)", self.error("--diff", "--fail-above=4.9%", *self.files, status=2))

    def gate(self, *arguments):
        return self.error("--diff", "--fail-above=2", *arguments, status=2)

    def test_gate_fails_an_empty_run(self):
        self.write("empty", "events: Ir\n")
        self.assertIn("empty is empty", self.gate("old", "empty"))
        self.assertIn("empty is empty", self.gate("empty", "empty"))

    def test_gate_fails_a_run_that_ended_early(self):
        for name, cause in ("crashed", "signal 6 (SIGABRT)"), ("failed", "exit status 101"), ("stopped", "signal 15"):
            self.write(name, f"desc: Program ended: {cause}\n" + flat(same=500))
            self.assertIn(cause, self.gate("old", name))
            self.assertIn(cause, self.report(name))
            self.assertIn("Warning: the program of " + name, self.report("--diff", "old", name))
        self.assertIn("crashed with", self.gate("crashed", "crashed"))
        for name in "failed", "stopped":
            self.report("--diff", "--fail-above=2", name, name)

    def test_an_event_to_gate_must_be_in_both(self):
        self.write("more", "events: Ir Dr\nfn=f\n1 1000 5\n")
        self.assertIn("no event 'Dr'", self.error("--diff", "--fail-above=2", "--sort=Ir,Dr", "old", "more"))

    def test_samples_have_an_uncertainty(self):
        for name, count in ("a", 1000), ("b", 1100), ("c", 1200):
            self.write(name, samples_in_one_function(count))
        # 3 * sqrt(2100) and 5% of 1000, in quadrature.
        text = self.report("--diff", "--fail-above=2", "a", "b")
        self.assertRow(text, "1.00 s 1.10 s +100 ms +10.00% +/-146 ms ~ cpu")
        self.assertRow(text, "1.00 s 1.10 s +100 ms +10.00% +/-146 ms ~ work")
        self.assertIn("Chance may have put cpu above the limit", text)
        self.assertEqual(json.loads(self.report("--diff", "--json", "a", "b"))["totals"]["samples"],
                         {"old": 1000, "new": 1100, "uncertainty": 146})
        self.assertIn("(+20.00%)", self.gate("a", "c"))

    def test_heaps_differ_in_more_than_their_peak(self):
        self.write("calm", heap_with(churned_blocks=1))
        self.write("busy", heap_with(churned_blocks=100001))
        text = self.report("--diff", "--fail-above=2", "calm", "busy")
        for row in "1,000 1,000 0 bytes at the peak", "2 100,002 +100,000 +5000000.00% blocks in all", \
                "16 1,600,016 +1,600,000 +10000000.00% churn a.c":
            self.assertRow(text, row)
        self.assertIn("blocks in all grew", self.gate("--sort=blocks", "calm", "busy"))
        self.assertIn("bytes in all grew", self.gate("--show=peak,bytes", "calm", "busy"))
        self.assertRegex(self.report("busy"), "(?s)load .*churn ")
        self.assertRegex(self.report("--sort=blocks", "busy"), "(?s)churn .*load ")

    def test_unknown_names_are_errors_for_heaps(self):
        self.write("calm", heap_with(churned_blocks=1))
        for arguments in ["calm"], ["--diff", "calm", "calm"], ["--json", "calm"], ["--html=page", "calm"]:
            self.assertIn("it has: peak bytes blocks", self.error("--sort=Ir", *arguments))
        self.assertIn("no event 'blocks'", self.error("--diff", "--sort=blocks", MASSIF, "calm"))

    def test_other_kinds(self):
        for fixture in SAMPLES, MASSIF:
            self.assertIn("No function changed", self.report("--diff", "--fail-above=0", fixture, fixture))
        self.assertIn("of one kind", self.error("--diff", SAMPLES, MASSIF))


class Exports(ReportTest):
    HOSTILE = b'events: Ir\nfn=a"b\\\x1b[2J\xff</script>\n1 5\n'

    def test_json(self):
        counts, samples, heap = json.loads(self.report("--json", CALLGRIND, SAMPLES, MASSIF))["profiles"]
        self.assertEqual(sum(function["self"]["Ir"] for function in counts["functions"]), counts["totals"]["Ir"])
        self.assertEqual(sum(line["self"]["samples"] for line in samples["lines"]), 127)
        self.assertEqual(heap["sites"][0]["peak_bytes"], 36000)

    def test_names_stay_text(self):
        self.write("p", self.HOSTILE)
        name = json.loads(self.report("--json", "p"))["profiles"][0]["functions"][0]["name"]
        self.assertEqual(name, 'a"b\\\x1b[2J\ufffd</script>')
        self.assertIn(r'label="a\"b\\?[2J', self.report("--dot", "p"))
        self.assertNotIn("\x1b", self.report("p"))

    @needs("dot")
    def test_graphviz_draws_the_graph(self):
        self.report("--dot=out", CALLGRIND)
        self.assertIn("is_even &lt;cycle 1&gt;", self.execute("dot", "-Tsvg", "out").stdout)


class Mistakes(ReportTest):
    def test_bad_files(self):
        self.assertRegex(self.error(self.write("cut", CALLGRIND.read_bytes()[:5000])), r"cut:\d+: .*truncated")
        self.assertRegex(self.error(self.write("cut", MASSIF.read_bytes()[:1000])), r"cut:\d+: .*truncated")
        self.assertIn("damaged pprof", self.error(self.write("cut", gzip.decompress(SAMPLES.read_bytes())[:-3])))
        self.assertIn("not a profile", self.error(FIXTURES / "demo.c"))
        self.assertIn("--json-file", self.error(self.write("log", "==7== Memcheck, a memory error detector\n")))
        self.assertIn("empty", self.error(self.write("nothing", ""), CALLGRIND))
        self.assertIn("No such file", self.error("absent"))
        self.assertIn("Is a directory", self.error("."))

    def test_bad_options(self):
        self.assertIn("did you mean --inclusive?", self.error("--inclusve", CALLGRIND))
        self.assertIn("from 0 to 100", self.error("--threshold=101", CALLGRIND))
        self.assertIn("needs --diff", self.error("--fail-above=1", CALLGRIND))
        self.assertIn("needs samples", self.error("--folded", CALLGRIND))

    def test_an_input_is_never_overwritten(self):
        self.write("p", INLINED)
        self.assertIn("is an input", self.error("--json=./p", "p"))
        self.assertEqual((self.folder / "p").read_text(), INLINED)

    def test_a_page_without_a_name_replaces_no_profile(self):
        for content in (CALLGRIND.read_bytes(), MASSIF.read_bytes(), SAMPLES.read_bytes(),
                        b"<?xml version='1.0'?>\n<valgrindoutput>", b'{"format": "mylna-errors"}'):
            self.assertIn("--html=report.html", self.error("--html", self.write("first", content), CALLGRIND))
            self.assertEqual((self.folder / "first").read_bytes(), content)
        for _ in range(2):
            self.report("--html", "page", CALLGRIND)

    def test_every_flag_is_documented_and_completed(self):
        manual = (FIXTURES.parents[2] / "docs/report.md").read_text()
        script = self.write("complete", self.report("--bash-completion"))
        offered = self.execute("bash", "-c", f". ./{script}; COMP_LINE='m --' COMP_POINT=4 _mylna_report; "
                                             "echo ${COMPREPLY[@]}").stdout
        flags = re.findall(r"^ {4}(?:-\w, )?(--[\w-]+)", self.report("--help"), re.MULTILINE)
        self.assertGreater(len(flags), 20)
        for flag in flags:
            self.assertIn(flag, manual)
            self.assertIn(flag, offered)
