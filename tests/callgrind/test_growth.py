"""The work of translation stays in proportion to the program."""
import re
import unittest

from profiles import Run, build


class Growth(unittest.TestCase):
    def test_a_new_context_retires_only_its_function(self):
        log = Run([build("recursions.cpp")], "--stats=yes").log
        retired = int(re.search(r"([\d,]+) blocks retired", log)[1].replace(",", ""))
        self.assertGreater(retired, 100)
        self.assertLess(retired, 2000)
