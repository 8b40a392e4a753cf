"""The figures are worked out from programs/known.c. Valgrind 3.27.1 gives the same, except where a test says not."""
import signal
import unittest
from pathlib import Path

from runs import PEER, known, profiles


class Blocks(unittest.TestCase):
    def test_totals_peak_and_exit(self) -> None:
        profile = known("peaks")
        keys = "tb tbk gb gbk eb ebk"
        self.assertEqual(profile.figures("first", keys), [100, 1, 100, 1, 100, 1])
        self.assertEqual(profile.figures("second", keys + " mb mbk"), [3000, 3, 0, 0, 0, 0, 3000, 3])
        self.assertEqual(profile.figures("third", keys), [5000, 1, 5000, 1, 0, 0])
        self.assertEqual(profile.figures("fourth", keys), [1, 1, 0, 0, 0, 0])
        self.assertRegex(profile.log, r"Total:     8,101 bytes in 6 blocks\n.* At t-gmax: 5,100 bytes in 2 blocks\n"
                                      r".* At t-end:  100 bytes in 1 blocks\n.* Reads:     0 bytes\n")

    def test_lifetimes_count_instructions(self) -> None:
        profile = known("peaks")
        [spanning], [kept], [brief] = (profile.figures(site, "tl") for site in ("third", "first", "fourth"))
        self.assertAlmostEqual(spanning, 1_000_000, delta=200)
        self.assertGreater(kept, spanning)
        self.assertLess(brief, 200)
        self.assertGreater(profile.file["te"] - profile.file["tg"], 1_000_000)

    def test_a_reallocated_block_stays_with_its_site(self) -> None:
        profile = known("growing")
        self.assertEqual(profile.figures("first", "tb tbk eb ebk rb wb acc"), [350, 3, 50, 1, 150, 151, None])
        self.assertEqual(profile.figures("second", "tb tbk gb gbk rb wb"), [1070000, 5, 400000, 1, 670000, 670004])

    def test_num_callers(self) -> None:
        whole = known("peaks")
        self.assertEqual(whole.functions(whole.points("first")[0]), ["first", "peaks", "main"])
        cut = known("peaks", "--num-callers=3")
        self.assertEqual(cut.functions(cut.points("first")[0]), ["first", "peaks"])

    @unittest.skipIf(PEER, "Valgrind replaces the string functions of a shared C library only")
    def test_a_static_program(self) -> None:
        [profile] = profiles("strings", build_flags=("-static",))
        self.assertEqual(profile.figures("first", "rb wb"), known("strings").figures("first", "rb wb"))


class Accesses(unittest.TestCase):
    def test_offsets(self) -> None:
        profile = known("fields")
        self.assertEqual(profile.figures("first", "rb wb acc"),
                         [100, 60, [-4, 10, -8, 0, -8, 10, -10, 0, -2, 20, -8, 0]])
        self.assertEqual(profile.figures("second", "rb acc"), [70000, [65535, 0]])
        self.assertEqual(profile.figures("third", "rb wb acc"), [12, 8, [-4, 3, -4, 2]])
        self.assertEqual(profile.figures("fourth", "wb acc"), [2, None])

    def test_large_blocks(self) -> None:
        profile = known("large")
        self.assertEqual(profile.figures("first", "rb wb acc"), [0, 768, None])
        self.assertEqual(profile.figures("second", "rb wb acc"), [8, 0, None])
        self.assertEqual(profile.figures("third", "wb acc"), [2, [-1999, 0, 1]])
        self.assertEqual(profile.figures("fourth", "wb acc"), [1, None])

    def test_string_functions_and_system_calls_touch_exact_bytes(self) -> None:
        profile = known("strings")
        self.assertEqual(profile.figures("first", "rb wb acc"), [44, 11, [-4, 7, -6, 4, 3, -53, 0]])
        self.assertEqual(profile.figures("second", "rb wb acc"), [30, 50, [2, -19, 3, -10, 2, 1, -33, 0]])
        self.assertEqual(profile.figures("third", "rb wb acc"), [13, 34, [-13, 2, -8, 1, -11, 0, -13, 1, -19, 0]])
        self.assertEqual(profile.figures("fourth", "rb wb acc"), [7, 9, [-7, 2, -2, 1, -55, 0]])

    def test_memcmp_reads_an_unequal_word_first(self) -> None:
        self.assertEqual(known("comparison").figures("first", "rb acc"), [20, [-8, 1, -4, 2, -4, 1, -48, 0]])

    @unittest.skipUnless("avx2" in Path("/proc/cpuinfo").read_text(), "the processor lacks AVX2")
    @unittest.skipIf(PEER, "Valgrind does not see masked accesses")
    def test_masks_and_gathers(self) -> None:
        profile = known("vectors")
        self.assertEqual(profile.figures("first", "rb wb acc"), [32, 8, [-4, 1, -8, 0, -4, 1, -24, 0, -4, 8, -20, 0]])
        self.assertEqual(profile.figures("second", "wb acc"), [32, [-9, 0, -32, 1, -7, 0]])

    def test_a_copy_that_faults_counts_once(self) -> None:
        self.assertEqual(known("faults").figures("first", "rb wb"), [8, 8])

    def test_no_count_of_parallel_threads_is_lost(self) -> None:
        profile = known("threads")
        self.assertEqual(profile.figures("first", "rb acc"), [320000, [-8, 0, -8, 40000]])
        self.assertEqual(profile.figures("second", "tbk ebk wb acc"), [40000, 0, 320000, [-8, 40000, -16, 0]])
        self.assertEqual(profile.figures("third", "tbk ebk wb acc"), [8, 0, 8, [-3, 0, 8, -12, 0]])


class Modes(unittest.TestCase):
    def test_copies(self) -> None:
        profile = known("strings", "--mode=copy")
        self.assertEqual([profile.file[key] for key in ("mode", "bklt", "bkacc")], ["copy", False, False])
        self.assertEqual({profile.functions(point)[0]: point["tb"] for point in profile.points("strings")},
                         {"strcpy": 11, "strncpy": 11, "memmove": 30})

    def test_realloc_is_no_copy(self) -> None:
        self.assertEqual(known("growing", "--mode=copy").points("growing"), [])

    def test_ad_hoc_events(self) -> None:
        profile = known("events", "--mode=ad-hoc")
        self.assertEqual(profile.figures("events", "tb tbk"), [10, 4])
        self.assertIn("Total:     10 units in 4 events", profile.log)
        self.assertEqual(known("events").points("events"), [])


class Processes(unittest.TestCase):
    def test_a_child_inherits_the_figures_and_a_crash_leaves_them(self) -> None:
        sites = {tuple(sorted(profile.functions(point)[0] for point in profile.points("forks"))): profile
                 for profile in profiles("forks", status=-signal.SIGABRT)}
        self.assertEqual(set(sites), {("first", "second"), ("first", "third")})
        self.assertEqual(sites["first", "second"].figures("first", "wb"), [1])
        if not PEER:
            self.assertIn("SIGABRT", sites["first", "third"].file["ending"])
