"""What readers of Valgrind's XML protocols 4 and 6 find."""

import unittest
from xml.etree import ElementTree

from harness import MYLNA, Case, run

SUMMARIES = ["heap_summary", "all_heap_blocks_freed", "leak_summary", "error_summary"]


class Xml(Case):
    def document(self, *options):
        file = self.folder / "report.xml"
        run(MYLNA, "--xml=yes", f"--xml-file={file}", *options, self.build("faulty.c"))
        return ElementTree.parse(file).getroot()

    def test_the_summaries_of_protocol_6(self):
        root = self.document("--xml-protocol=6")
        self.assertEqual([child.tag for child in root if child.tag in SUMMARIES], SUMMARIES)
        for path, text in [("protocolversion", "6"), ("heap_summary/memory_in_use_at_exit/bytes", "24"),
                           ("heap_summary/total_heap_usage/allocs", "4"), ("all_heap_blocks_freed", "false"),
                           ("leak_summary/definitely_lost/bytes", "24"), ("leak_summary/suppressed/blocks", "0"),
                           ("error_summary/errors", "3"), ("error_summary/suppressed_contexts", "0")]:
            self.assertEqual(root.findtext(path), text, path)

    def test_quiet_leaves_them_out(self):
        self.assertEqual([child.tag for child in self.document("-q") if child.tag in SUMMARIES], [])

    def test_the_declared_version(self):
        for options, version in [([], "4"), (["--track-fds=yes"], "6"), (["--track-fds=yes", "--xml-protocol=4"], "4")]:
            self.assertEqual(self.document(*options).findtext("protocolversion"), version, options)

    def test_offsets_are_from_the_functions_start(self):
        frame = self.document("--sym-offsets=yes").find("error/stack/frame")
        name, offset = frame.findtext("fn").split("+")
        start = next(line.split()[0] for line in run("nm", self.build("faulty.c")).stdout.splitlines()
                     if line.endswith(f" {name}"))
        self.assertEqual((int(start, 16) + int(offset)) % 4096, int(frame.findtext("ip"), 16) % 4096)


if __name__ == "__main__":
    unittest.main()
