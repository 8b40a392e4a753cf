"""A race in each output, in suppressions and in gdb."""

import json
import unittest
from xml.etree import ElementTree

from harness import BUILD, MYLNA, Case, needs, run
from test_gdb import gdb_command


class Races(Case):
    def check(self, *flags, tool="helgrind"):
        return run(MYLNA, f"--tool={tool}", *flags, self.build("racy.c"), cwd=self.folder)

    def test_documents(self):
        result = self.check("--strict", "--xml=yes", "--xml-file=r.xml", "--json-file=r.json", "--sarif-file=r.sarif")
        self.assertEqual(result.returncode, 1)
        root = ElementTree.parse(self.folder / "r.xml").getroot()
        self.assertEqual(root.findtext("protocoltool"), "helgrind")
        self.assertEqual([(each.findtext("hthreadid"), each.find("isrootthread") is not None)
                          for each in root.findall("announcethread")], [("1", True), ("2", False)])
        [error] = root.findall("error")
        self.assertEqual([error.findtext(path) for path in ("kind", "xwhat/hthreadid", "xauxwhat/hthreadid")],
                         ["Race", "1", "2"])
        self.assertEqual([stack.findtext("frame/fn") for stack in error.findall("stack")[:2]], ["load", "store"])
        [race] = json.loads((self.folder / "r.json").read_text())["errors"]
        self.assertEqual((race["kind"], race["stack"][0]["function"]), ("Race", "load"))
        [finding] = json.loads((self.folder / "r.sarif").read_text())["runs"][0]["results"]
        self.assertEqual(finding["ruleId"], "Race")
        for name in ("r.xml", "r.json"):
            self.assert_in_order(run(BUILD / "bin" / "mylna-report", self.folder / name).stdout,
                                 "Possible data race during read of size 4", "load", "previous write", "store")

    def test_written_suppressions_serve_both_tools(self):
        self.assert_in_order(self.check("--write-suppressions=r.supp").stdout, "previous write of size 4 by thread #2",
                             "Locks held: 1", "store (racy.c:11)", 'data symbol "shared"', 'data symbol "mutex"')
        self.assertIn("Helgrind:Race", (self.folder / "r.supp").read_text())
        self.assertIn("0 errors from 0 contexts (suppressed: 1 from 1)",
                      self.check("--suppressions=r.supp", tool="drd").stdout)

    @needs("gdb")
    def test_gdb_stops_at_the_second_access(self):
        process = self.start(MYLNA, "-q", "--tool=helgrind", "--vgdb-error=0", self.build("racy.c"))
        session = run(*gdb_command(process, [
            "continue", "print shared", 'eval "monitor accesshistory %p 4", &shared', "monitor info locks", "finish",
            "continue"])).stdout
        self.assert_in_order(session, "Possible data race", "load ()", "$1 = 7", "write of size 4 by thread #2",
                             "free", "Value returned is $2 = 7", "exited normally")


if __name__ == "__main__":
    unittest.main()
