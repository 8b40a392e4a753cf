"""mylna-report under the names of Valgrind's scripts, with those as the oracle."""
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
