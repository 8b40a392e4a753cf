"""mylna-report under the names of Valgrind's scripts, with those as the oracle."""
import os
import re
import shutil

from harness import BUILD, CALLGRIND, FIXTURES, MASSIF, ReportTest, needs

NO_RECURSION = """creator: test
pid: 7
cmd: app
part: 1
desc: Trigger: exit
events: Ir Dr
summary: 4113 7
ob=/bin/app
fl=a.c
fn=main
0 3
2 1000 5
3 10
cfn=f
calls=2 9
3 2800 2
fn=f
9 2500 1
cfn=g
calls=1000 20
9 300 1
fn=g
20 300 1
fl=absent.c
fn=h
1 290
fl=???
fn=u
0 10
"""


class Compat(ReportTest):
    def assertSameOutput(self, tool, *arguments):
        ours = self.execute(BUILD / "compat" / tool, *arguments)
        self.assertEqual(ours.stdout, self.execute(tool, *arguments).stdout)

    @needs("callgrind_annotate")
    def test_callgrind_annotate_layout(self):
        self.write("a.c", "".join(f"line {number}\n" for number in range(1, 40)))
        self.write("callgrind.out.7", NO_RECURSION)
        for flags in ([], ["--tree=both", "--context=1"], ["--inclusive=yes", "--threshold=100", "--auto=no"],
                      ["--show=Dr", "--sort=Dr:90,Ir:10", "--show-percs=no", "-I=/a"],
                      ["--auto=no", "--context=0", "callgrind.out.7", "a.c"]):
            with self.subTest(flags):
                self.assertSameOutput("callgrind_annotate", *flags)

    @needs("callgrind_annotate")
    def test_callgrind_annotate_on_a_real_profile(self):
        self.assertSameOutput("callgrind_annotate", "--auto=no", "--threshold=100", CALLGRIND)

    def test_callgrind_annotate_stays_within_the_total(self):
        text = self.execute(BUILD / "compat/callgrind_annotate", "--inclusive=yes", "--tree=both", CALLGRIND).stdout
        self.assertEqual(max(float(share) for share in re.findall(r"([\d.]+)%\)", text)), 100)

    def test_the_total_is_the_summary_even_below_the_sum(self):
        self.write("p", "events: ns Use\nsummary: 900\nfl=a.py\nfn=work\n1 900 7\nfl=~\nfn=stop\n0 50\n")
        self.assertRow(self.execute(BUILD / "compat/callgrind_annotate", "p").stdout, "900 (100.0%) 7 (100.0%) PROGRAM")
        self.assertRegex(self.report("--show=ns", "p"), "Total: +900 ns\n.*shares are of: 950 ns")

    def test_an_object_or_file_without_a_name(self):
        self.write("p", "events: Ir\nob=(1) app\nfn=main\n3 10\ncob=(2)\ncfi=(2)\ncfn=f\ncalls=1 0\n3 20\n"
                        "ob=(2)\nfl=(2)\nfn=f\n0 20\n")
        self.assertRow(self.report("p"), "20 66.67% 66.67% 1 f")

    @needs("ms_print")
    def test_ms_print_layout(self):
        for flags in [], ["--x=30", "--y=7", "--threshold=40"], ["--threshold=0"]:
            with self.subTest(flags):
                self.assertSameOutput("ms_print", *flags, MASSIF)

    @needs("valgrind")
    def test_totals_of_fresh_profiles(self):
        shutil.copy(FIXTURES / "demo.c", self.folder)
        self.execute("gcc", "-gdwarf-4", "-O2", "demo.c", "-o", "demo")
        for tool, flags in ("callgrind", ["--branch-sim=yes", "--compress-pos=no"]), ("cachegrind", []):
            with self.subTest(tool):
                self.execute("valgrind", f"--tool={tool}", f"--{tool}-out-file=out", *flags, "./demo")
                annotated = self.execute("callgrind_annotate", "--show=Ir", "--auto=no", "out").stdout
                total = re.search(r"([\d,]+) .*PROGRAM TOTALS", annotated)[1]
                self.assertRow(self.report("--show=Ir", "out"), f"Total: {total} Ir")


class CachegrindScripts(ReportTest):
    def setUp(self):
        super().setUp()
        for name in "old.cachegrind", "new.cachegrind":
            shutil.copy(FIXTURES / name, self.folder)
        for name, lines in ("v1/a.c", 40), ("v2/a.c", 40), ("v1/b.h", 5), ("v2/b.h", 6):
            (self.folder / name).parent.mkdir(exist_ok=True)
            self.write(name, "".join(f"line {number}\n" for number in range(1, lines + 1)))
            os.utime(self.folder / name, (1, 1))

    def script(self, name, *arguments, status=0):
        return self.execute(BUILD / "compat" / name, *arguments, status=status)

    def test_layouts(self):
        cases = (FIXTURES / "cachegrind_scripts.txt").read_text().split("$ ")[1:]
        self.assertEqual(len(cases), 4)
        for command, expected in (case.split("\n", 1) for case in cases):
            with self.subTest(command):
                self.assertEqual(self.script(*command.split()).stdout.replace(f"{BUILD}/compat/", ""), expected)

    def test_a_running_sum(self):
        for _ in range(2):
            self.script("cg_merge", "-o", "old.cachegrind", "old.cachegrind", "new.cachegrind")
        self.assertRow(self.script("cg_annotate", "old.cachegrind").stdout, "432,262 (100.0%) 187 (100.0%)")

    def test_a_newer_source_is_told(self):
        os.utime(self.folder / "new.cachegrind", (0, 0))
        self.assertIn("all newer than data file 'new.cachegrind':\n@ - v2/a.c",
                      self.script("cg_annotate", "new.cachegrind").stdout)

    def test_substitutions(self):
        for expression, name in (r"s/A/$&/i", "m$&in"), (r"s/[ai]/\/\\/g", "m/\\/\\n"), ("s/^m.*/x/", "x"), \
                (r"s/(?P<first>m)(\w+)/\2\g<first>-and-much-more/", "ainm-and-much-more"):
            text = self.script("cg_diff", f"--mod-funcname={expression}", "old.cachegrind", "new.cachegrind").stdout
            self.assertIn(f"\nfn={name}\n", text)

    def test_mistakes(self):
        for arguments, cause in ((["--mod-filename=a/b"], "expected s/OLD/NEW/"),
                                 (["--mod-funcname=s/(/x/"], "parenth"),
                                 (["--show=Bc"], "`Bc` did not appear"), (["--diff"], "two files"),
                                 ([CALLGRIND], "events in data files don't match")):
            self.assertIn(cause, self.script("cg_annotate", *arguments, "old.cachegrind", status=1).stderr)
