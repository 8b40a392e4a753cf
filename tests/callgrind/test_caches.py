"""Write-backs, prefetching and the use of cache lines, on loops whose figures can be worked out."""
import unittest

from profiles import Run, build, profile

SHAPES = ["--I1=32768,8,64", "--D1=32768,8,64", "--LL=262144,8,64"]
LINES_OF_LL = 4096


def lines():
    return build("lines.S", "-nostdlib", "-static")


class DetailedCaches(unittest.TestCase):
    def test_write_backs(self):
        found = profile([lines()], *SHAPES, "--simulate-wb=yes")
        self.assertIn("events: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw ILdmr DLdmr DLdmw\n", found.text)
        self.assertEqual(found.own["up"]["DLdmr"], 0)
        self.assertEqual(found.own["store"]["DLdmw"], 16384 - LINES_OF_LL)
        # One instruction straddles two lines, and so evicts two with one miss.
        self.assertEqual(found.totals["DLdmr"] + found.totals["ILdmr"], LINES_OF_LL - 1)

    def test_streams_are_prefetched(self):
        found = profile([lines()], *SHAPES, "--simulate-hwpref=yes")
        for name in "up", "down":  # two misses in each of 256 pages, and five more at the start
            self.assertEqual((found.own[name]["D1mr"], found.own[name]["DLmr"]), (16384, 517))
        self.assertEqual(found.own["sparse"]["DLmr"], 8192)

    def test_use_of_lines(self):
        found = profile([lines()], *SHAPES, "--cacheuse=yes")
        # The loop's own line of code adds less than one line's worth.
        for name, loaded, accesses, unused in [("up", 16384, 1, 56), ("sparse", 8192, 1, 60), ("dense", 1024, 8, 0),
                                               ("straddle", 200, 1, 60)]:
            for level in "12":
                self.assertIn(found.own[name]["AcCost" + level] - loaded * 1000 // accesses, range(10), name)
                self.assertIn(found.own[name]["SpLoss" + level] - loaded * unused, range(64), name)

    def test_dumps_lose_no_line(self):
        run = Run([lines()], *SHAPES, "--cacheuse=yes", "--dump-after=up")
        self.assertEqual([run.read(name).own["up"]["AcCost2"] for name in run.files], [0, 16384000])

    def test_the_plain_events_stay_the_same(self):
        command = [build("memory.c", "-static")]
        plain = profile(command, *SHAPES, "--cache-sim=yes", "--branch-sim=yes").totals
        detailed = profile(command, *SHAPES, "--simulate-wb=yes", "--cacheuse=yes", "--branch-sim=yes").totals
        self.assertEqual({event: detailed[event] for event in plain}, plain)
