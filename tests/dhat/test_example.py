"""The example tool, which docs/writing-a-tool.md shows."""
import unittest

from runs import BIN, build, run


class Example(unittest.TestCase):
    def test_it_counts_exactly(self) -> None:
        command = [str(BIN / "mylna"), "-q", "--tool=example", "--verify-regions=yes"]
        program = build("bare.S", "-nostdlib", "-static")
        self.assertIn("112 bytes read, 112 bytes written", run(*command, program))
        self.assertIn("104 bytes read, 104 bytes written", run(*command, "--count-stack=no", program))

    def test_its_flag_is_its_own(self) -> None:
        self.assertIn("--count-stack=no|yes", run(BIN / "mylna", "--tool=example", "--help"))
        self.assertIn("it belongs to --tool=example", run(BIN / "mylna", "--count-stack=no", "true", status=1))
