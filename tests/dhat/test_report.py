"""What mylna-report makes of DHAT's files."""
import json
import re
import unittest

from runs import BIN, WORK, known, run

REPORT = BIN / "mylna-report"


class Report(unittest.TestCase):
    def test_it_leads_with_the_wasteful_sites(self) -> None:
        sections = re.split(r"^== ", run(REPORT, known("waste").path), flags=re.M)
        self.assertIn("42,600 bytes in 1,102 blocks", sections[0])
        self.assertEqual([re.findall(r"^.*(?=\n)|\w+(?= \(known.c:\d+\) <)", each) for each in sections[1:]], [
            ["Short-lived", "first"], ["Never read", "second"], ["Mostly untouched", "third"],
            ["Sites", "third", "first", "second", "fourth"]])
        self.assertRegex(sections[3], r"24,800 +96.88% +100 +256 +0-15, 24-255 +third \(known.c:\d+\) < waste")

    def test_sort_and_top(self) -> None:
        sites = run(REPORT, "--sort=blocks", "--top=1", known("waste").path).split("== Sites")[1]
        self.assertRegex(sites, r"1,000 .* first .*\n.* 102 .*\(3 other sites\)")

    def test_json(self) -> None:
        [profile] = json.loads(run(REPORT, "--json", known("waste").path))["profiles"]
        [unread] = profile["concerns"]["never-read"]
        self.assertEqual((unread["function"], unread["caller"]["function"], unread["written_bytes"]),
                         ("second", "waste", 5000))
        self.assertEqual(profile["totals"]["read_bytes"], 8000 + 800 + 2000)

    def test_events_have_their_own_words(self) -> None:
        text = run(REPORT, known("events", "--mode=ad-hoc").path)
        self.assertRegex(text, r"Occurred: 10 units in 4 events(.|\n)*units +events +site\n +10 +4 +events \(")
        self.assertNotIn("Short-lived", text)

    def test_a_copy_belongs_to_the_caller(self) -> None:
        self.assertRegex(run(REPORT, known("strings", "--mode=copy").path), r"30 +1 +strings \(known.c:\d+\) < main")

    def test_a_difference_gates(self) -> None:
        small, large = known("peaks").path, known("waste").path
        self.assertIn("grew from 5,100 to 34,600", run(REPORT, "--diff", "--fail-above=10", small, large, status=2))
        copies = known("strings", "--mode=copy").path
        run(REPORT, "--diff", "--fail-above=0", copies, copies)
        self.assertIn("of one mode", run(REPORT, "--diff", small, copies, status=1))

    def test_a_page_replaces_no_profile(self) -> None:
        kept = WORK / "kept.json"
        kept.write_bytes(known("peaks").path.read_bytes())
        self.assertIn("will not be overwritten", run(REPORT, f"--html={kept}", known("waste").path, status=1))
