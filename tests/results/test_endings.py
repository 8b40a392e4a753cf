"""Crosses every tool and output with every way of ending or confining a program."""

import gzip
import json
import shutil
import signal
import unittest
import xml.etree.ElementTree as ElementTree

from runs import HERE, Case

SOURCE = (HERE / "programs" / "ending.c").read_text().splitlines()
LINE = 1 + next(number for number, text in enumerate(SOURCE) if "@overrun" in text)
STALE = "left by an earlier run"


def log_is_whole(text):
    return f"overrun (ending.c:{LINE})" in text and "respond (ending.c:" in text


def xml_is_whole(text):
    return [frame.findtext("fn") for frame in ElementTree.fromstring(text).find("error/stack")][:2] == [
        "overrun", "respond"]


def json_is_whole(text):
    return [(frame["function"], frame["line"]) for frame in json.loads(text)["errors"][0]["stack"]][0] == (
        "overrun", LINE)


def sarif_is_whole(text):
    return json.loads(text)["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"]["startLine"] == LINE


def profile_is_whole(text):
    return "respond" in text and "ending.c" in text and ("totals:" in text or "summary:" in text)


def names_the_work(text):
    return "respond" in text and "ending.c" in text


# For each run: its flags, and for each of its outputs the flag and the test of its text.
RUNS = {
    "memcheck": ([], {"--log-file": log_is_whole, "--json-file": json_is_whole, "--sarif-file": sarif_is_whole,
                      "--write-suppressions": lambda text: "fun:overrun" in text or "fun:respond" in text}),
    "xml": (["--xml=yes"], {"--xml-file": xml_is_whole}),
    "trees": (["--xtree-leak=yes", "--xtree-memory=allocs"],
              {"--xtree-leak-file": profile_is_whole, "--xtree-memory-file": profile_is_whole}),
    "callgrind": (["--tool=callgrind"], {"--callgrind-out-file": profile_is_whole}),
    "cachegrind": (["--tool=cachegrind"], {"--cachegrind-out-file": profile_is_whole}),
    "massif": (["--tool=massif"], {"--massif-out-file": names_the_work}),
    "dhat": (["--tool=dhat"], {"--dhat-out-file": names_the_work}),
    "sample": (["--tool=sample"], {"--sample-out-file": names_the_work}),
}

# The program's steps, and its native exit status.
WAYS = {
    "exit": ("serve _exit", 0),
    "signal": ("serve term", -signal.SIGTERM),
    "crash": ("serve crash", -signal.SIGILL),
    "sigkill": ("serve kill", -signal.SIGKILL),
    "exec": ("serve exec", 0),
    "failed_exec": ("failed-exec serve", 0),
    "fork": ("fork serve", 0),
    "shared_descriptors": ("fork-sharing-descriptors serve", 0),
    "subreaper": ("subreaper fork serve", 0),
    "pid_namespace": ("pid-namespace serve fork be-first", 0),
    "chroot": ("chroot serve", 0),
    "fork_in_chroot": ("chroot fork serve", 0),
    "setuid": ("setuid serve", 0),
    "fork_after_setuid": ("setuid fork serve", 0),
    "seccomp": ("seccomp serve", 0),
    "killed_by_seccomp": ("seccomp serve forbidden-call", -signal.SIGSYS),
    "no_processes": ("setuid no-processes serve", 0),
    "limits_of_zero": ("no-descriptors no-file-size serve", 0),
    "descriptors_leaked": ("leak-descriptors serve", 0),
    "fork_without_descriptors": ("leak-descriptors fork serve", 0),
    "descriptors_closed": ("close-descriptors serve", 0),
    "program_deleted": ("delete-program serve", 0),
    "program_replaced": ("replace-program serve", 0),
    "outputs_deleted": ("delete-outputs serve", 0),
}


class Endings(Case):
    def start(self, run, steps, path_of):
        flags, outputs = RUNS[run]
        shutil.copy(self.build("ending.c"), self.folder / "app")
        shutil.copy("/bin/true", self.folder / "next")
        spin = {"SPIN": "30000000"} if run == "sample" else {}
        return self.mylna("-q", *flags, *(f"{flag}={path_of(flag)}" for flag in outputs), "./app", *steps.split(),
                          before=["sh", "-c", 'ulimit -c 0; ulimit -n 256; exec "$@"', "sh"], **spin)

    def texts(self, flag):
        contents = [path.read_bytes() for path in self.folder.glob(f"out.{flag[2:]}*")]
        return [(gzip.decompress(each) if each[:2] == b"\x1f\x8b" else each).decode(errors="replace")
                for each in contents]

    def check(self, run, way):
        steps, status = WAYS[way]
        outputs = RUNS[run][1]
        each_process = ".%p" if "fork" in steps else ""
        for flag in outputs:
            if not each_process and flag != "--write-suppressions":
                (self.folder / f"out.{flag[2:]}").write_text(STALE)
        result = self.start(run, steps, lambda flag: f"out.{flag[2:]}{each_process}")
        if way == "exec":
            self.assertIn("the next program ran", result.stdout)
        if (run, way) == ("trees", "exec"):
            self.assertIn("a tree is written only when the program ends", result.stdout)
            status = 1
        self.assertEqual(result.returncode, status, result.stdout)
        for flag, is_whole in outputs.items():
            texts = self.texts(flag)
            self.assertFalse(any(STALE in text for text in texts), flag)
            if (run, way) == ("trees", "exec") or way == "sigkill" and run not in ("memcheck", "xml", "sample"):
                # A heap profile has been saved if the host was slow enough.
                self.assertEqual(["" if "SIGKILL" in text else text for text in texts], [""], flag)
                continue
            if (run, way) == ("xml", "sigkill"):
                texts = [texts[0] + "</valgrindoutput>"]
            found = [text for text in texts if "respond" in text or "overrun" in text]
            self.assertTrue(found and all(map(is_whole, found)), f"{flag}: {texts}\n{result.stdout}")

    def test_full_disk(self):
        for run, (_, outputs) in RUNS.items():
            for full in outputs:
                with self.subTest(full):
                    paths = {"--log-file": "/dev/stderr", full: "/dev/full"}
                    result = self.start(run, "serve", lambda flag: paths.get(flag, "/dev/null"))
                    self.assertEqual(result.returncode, 1, result.stdout)
                    self.assertIn("No space left on device", result.stdout)

    def test_a_profile_that_does_not_fit_is_not_left_in_part(self):
        result = self.mylna("-q", "--tool=callgrind", "--callgrind-out-file=out", self.build("ending.c"),
                            before=["sh", "-c", 'ulimit -f 2; exec "$@"', "sh"])
        self.assertEqual(result.returncode, 1)
        self.assertIn("File too large", result.stdout)
        self.assertEqual((self.folder / "out").read_text(), "")

    def test_a_run_that_ends_before_sampling_begins_fails(self):
        (self.folder / "out").write_text(STALE)
        result = self.mylna("-q", "--tool=sample", "--delay=1000", "--sample-out-file=out", "true")
        self.assertEqual(result.returncode, 1)
        self.assertIn("before --delay", result.stdout)
        self.assertFalse((self.folder / "out").exists())

    def test_a_process_that_ends_while_its_threads_are_in_vfork_ends_once(self):
        for ending in ("serve", "term", "exec") * 4:
            output = self.mylna(self.build("ending.c"), "spawning", ending).stdout
            self.assertEqual(output.count("the child went on"), 2, output)
            self.assertEqual(output.count("HEAP SUMMARY"), 0 if ending == "exec" else 1, output)

    def test_a_childs_lost_output_fails_the_run(self):
        (self.folder / "out").symlink_to("/dev/full")
        program = self.build("ending.c")
        result = self.mylna("-q", "--write-suppressions=out", program, "fork", "serve", IGNORE_CHILD="1")
        self.assertEqual(result.returncode, 1, result.stdout)


for each_run in RUNS:
    for each_way in WAYS:
        setattr(Endings, f"test_{each_run}_{each_way}", lambda self, run=each_run, way=each_way: self.check(run, way))

if __name__ == "__main__":
    unittest.main()
