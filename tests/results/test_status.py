"""The exit status, and what documents say of their own gaps."""

import signal
import subprocess
import unittest
import xml.etree.ElementTree as ElementTree

from runs import Case

DOCUMENTS = ["--json-file=e.json", "--sarif-file=e.sarif", "--xml=yes", "--xml-file=e.xml"]


class Status(Case):
    def setUp(self):
        super().setUp()
        self.app = self.build("ending.c")

    def expect(self, status, text, *arguments):
        result = self.mylna(*arguments, IGNORE_CHILD="1")
        self.assertEqual(result.returncode, status, result.stdout)
        self.assertIn(text, result.stdout)
        return result.stdout

    def test_an_error_in_a_child_fails(self):
        self.expect(1, "a process of this run had errors", "-q", "--strict", self.app, "fork", "serve")
        self.expect(1, "had errors", "-q", "--strict", "--trace-children=yes", self.app, "fork", "exec-self", "serve")
        self.expect(0, "Invalid write", "-q", "--error-exitcode=9", self.app, "fork", "serve")
        self.assertEqual(self.expect(0, "", "-q", "--strict", self.app, "fork"), "")

    def test_an_error_before_an_exec_fails(self):
        self.expect(1, "had errors", "-q", "--strict", self.app, "serve", "exec-self")
        self.expect(1, "the next program ran", "-q", "--strict", "--trace-children=no", self.app, "serve", "exec")

    def test_a_wrapper_is_followed_and_its_shell_may_leak(self):
        for shell in ("/bin/sh", "/bin/bash", "/usr/bin/env bash"):
            wrapper = self.script("wrapper", f'#!{shell}\nx=$(echo a | sed s/a/b/) || exit 5\nexec {self.app} "$@"\n')
            self.expect(1, "Invalid write", "-q", "--strict", wrapper, "serve")
            self.assertEqual(self.expect(0, "", "-q", "--strict", wrapper), "")

    def test_a_script_that_only_starts_the_program_fails(self):
        script = self.script("script", f"#!/bin/sh\n{self.app}\nexit\n")
        self.expect(1, "--trace-children=yes", "-q", "--strict", script)

    def test_process_1_of_a_container_waits_for_its_own_children_alone(self):
        container = ["unshare", "--map-root-user", "--pid", "--kill-child", "--mount-proc"]
        if subprocess.run([*container, "true"], stderr=subprocess.DEVNULL).returncode != 0:
            self.skipTest("this host allows no namespaces")
        result = self.mylna("-q", self.app, "be-first", "fork", "serve", before=container)
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertIn("overrun (ending.c", result.stdout)

    def test_leaving_the_checker_gets_one_line(self):
        self.assertEqual(self.expect(0, "is not checked", self.app, "exec").count("--trace-children"), 1)
        self.assertNotIn("--trace-children", self.expect(0, "", self.app, "fork", "exec"))

    def test_a_traced_program_inherits_the_filter_and_keeps_its_names(self):
        steps = ["forbid-sockets", "exec-self", "serve", "forbidden-call"]
        self.expect(-signal.SIGSYS, "overrun (ending.c", "-q", "--trace-children=yes", self.app, *steps)


class Documents(Case):
    def sarif_run(self, name="e.sarif"):
        return self.read_json(name)["runs"][0]

    def test_each_program_of_a_process_keeps_its_findings(self):
        self.mylna("-q", "--trace-children=yes", *DOCUMENTS, self.build("ending.c"),
                   "exec-self", "serve", "exec-self", "serve", "exec-self")
        for suffix, count in (("", 1), (".exec1", 1), (".exec2", 0)):
            self.assertEqual(len(self.read_json("e.json" + suffix)["errors"]), count)
            self.assertEqual(len(self.sarif_run("e.sarif" + suffix)["results"]), count)
            self.assertEqual(len(ElementTree.parse(self.folder / f"e.xml{suffix}").findall("error")), count)

    def test_a_whole_document_has_no_mark(self):
        self.mylna("-q", *DOCUMENTS, self.build("ending.c"), "serve")
        self.assertFalse({"unfinished", "reached_error_limit"} & self.read_json("e.json").keys())
        self.assertEqual(self.sarif_run()["invocations"], [{"executionSuccessful": True}])

    def test_the_error_limit_and_a_kill_are_marked(self):
        for killed in (False, True):
            self.mylna("-q", *DOCUMENTS, self.build("many_errors.c"), *["kill"][:killed])
            document = self.read_json("e.json")
            self.assertEqual((len(document["errors"]), len(self.sarif_run()["results"])), (1000, 1000))
            self.assertTrue(document["reached_error_limit"])
            self.assertEqual(document.get("unfinished", False), killed)
            invocation = self.sarif_run()["invocations"][0]
            self.assertEqual(invocation["executionSuccessful"], not killed)
            self.assertIn("error limit", invocation["toolExecutionNotifications"][-1]["message"]["text"])
            self.assertIn("error limit", (self.folder / "e.xml").read_text())

    def test_the_programs_text_cannot_steer_a_terminal(self):
        for flags in ([], ["--color=yes"]):
            log = self.mylna(*flags, self.build("ending.c"), "name-thread", "x\033[2Jy", "serve").stdout
            self.assertIn("[2Jy", log)
            self.assertNotIn("\033[2J", log)


if __name__ == "__main__":
    unittest.main()
