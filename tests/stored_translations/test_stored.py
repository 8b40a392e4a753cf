"""Translations that are kept between runs change nothing but the time."""
import os
import random
import re
import resource
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent


class Stored(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.built = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        subprocess.run(["gcc", "-O1", HERE / "program.c", "-o", cls.built / "program"], check=True)
        subprocess.run(["gcc", "-O2", HERE / "generated.c", "-o", cls.built / "generated"], check=True)
        for answer in (1, 2):
            subprocess.run(["gcc", "-O1", "-shared", "-fPIC", "-Wl,--build-id=0x1234", f"-DANSWER={answer}",
                            HERE / "plugin.c", "-o", cls.built / f"{answer}.so"], check=True)

    def setUp(self):
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.folder = self.home / ".cache/mylna"
        self.plugin = Path(shutil.copy(self.built / "1.so", self.home / "plugin.so"))

    def start(self, *flags, plugins=None, variables=None, program="program", **more):
        return subprocess.Popen([os.environ["MYLNA"], "-q", "--stats=yes", *flags, self.built / program,
                                 *(plugins or [self.plugin])], env={"HOME": self.home, **(variables or {})},
                                cwd=self.home, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **more)

    def finish(self, process, output="1\n"):
        """Returns how many blocks came from the image, and leaves the errors in self.errors."""
        printed, log = process.communicate()
        self.assertEqual((process.returncode, printed), (0, output), log)
        self.errors = re.findall(r"^==\d+== (.*)", log, flags=re.M)
        self.translated = int(re.search(r"in ([\d,]+) blocks", log)[1].replace(",", ""))
        return int(re.search(r"([\d,]+) blocks were stored", log)[1].replace(",", ""))

    def stored(self, *flags, output="1\n", **more):
        return self.finish(self.start(*flags, **more), output)

    def images(self):
        return sorted(self.folder.glob("*"))

    def test_the_second_run_translates_little(self):
        for tool in ("memcheck", "none", "massif"):
            self.assertEqual(self.stored(f"--tool={tool}"), 0)
            first = self.translated
            self.assertGreater(self.stored(f"--tool={tool}"), first / 2)
            self.assertLess(self.translated, first / 5)

    def test_errors_are_the_same(self):
        self.stored("--translation-cache=no", variables={"BUG": "1"})
        expected = self.errors
        self.assertIn("Invalid read of size 4", expected)
        self.assertIn("Conditional jump or move depends on uninitialised value(s)", expected)
        self.assertFalse(self.folder.exists())
        for first_run in ({}, {"BUG": "1"}):
            shutil.rmtree(self.folder, ignore_errors=True)
            self.stored(variables=first_run)
            self.assertGreater(self.stored(variables={"BUG": "1"}), 0)
            self.assertEqual(self.errors, expected)

    def test_a_file_is_known_by_its_contents(self):
        # It stays loaded until the end this way.
        preloaded = {"LD_PRELOAD": self.plugin}
        self.stored(variables=preloaded)
        before = self.plugin.stat()
        self.plugin.write_bytes((self.built / "2.so").read_bytes())
        os.utime(self.plugin, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.assertGreater(self.stored(variables=preloaded, output="2\n"), 0)
        self.stored(plugins=[self.built / "1.so", self.built / "2.so", self.built / "1.so"], output="1\n2\n1\n")

    def test_no_link_leads_to_code_that_was_not_stored(self):
        for tool in ("none", "memcheck"):
            self.stored(f"--tool={tool}", program="generated", plugins=["1"], output="calling\n1\n")
            self.assertGreater(self.stored(f"--tool={tool}", program="generated", plugins=["2"],
                                           output="calling\n2\n"), 0)

    def test_other_flags_have_another_image(self):
        self.stored()
        self.assertEqual(self.stored("--undef-value-errors=no"), 0)
        self.assertGreater(self.stored("--xml-user-comment=x"), 0)
        self.assertEqual(len(self.images()), 2)

    def test_a_damaged_image_is_replaced(self):
        self.stored()
        [image] = self.images()
        whole = image.read_bytes()
        rng = random.Random(1)
        places = [0, 9, 60] + rng.sample([at for at in range(4096, len(whole), 61) if whole[at]], 6)
        flipped = [whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1:] for at in places]
        for damaged in [b"", whole[:100], whole[:-1], bytes(len(whole)), *flipped]:
            image.write_bytes(damaged)
            self.assertEqual(self.stored(), 0)
        self.assertGreater(self.stored(), 0)

    def test_it_is_private(self):
        self.stored(umask=0)
        [image] = self.images()
        self.assertEqual([path.stat().st_mode & 0o777 for path in (self.folder, image)], [0o700, 0o600])
        image.chmod(0o620)
        self.assertEqual(self.stored(), 0)
        if os.geteuid() == 0:
            os.chown(image, 1, 1)
            self.assertEqual(self.stored(), 0)
        image.unlink()
        self.folder.chmod(0o777)
        self.stored()
        self.assertEqual(self.images(), [])

    def test_a_place_that_cannot_be_written_costs_nothing_else(self):
        self.assertEqual(self.stored(variables={"HOME": self.home / "missing"}), 0)
        self.assertFalse((self.home / "missing").exists())
        self.assertEqual(self.stored(variables={"XDG_CACHE_HOME": self.plugin}), 0)
        self.assertEqual(self.stored(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))), 0)
        self.assertEqual((self.errors, self.images()), ([], []))

    def test_the_folder_stays_within_its_size(self):
        self.stored()
        most = int(2.5 * self.images()[0].stat().st_size)
        (self.folder / "notes.txt").write_text("not an image")
        for callers in range(5, 9):
            self.stored(f"--translation-cache-size={most}", f"--num-callers={callers}")
        self.assertLessEqual(sum(image.stat().st_size for image in self.images()), most)
        self.assertGreater(self.stored("--num-callers=8"), 0)
        self.assertTrue((self.folder / "notes.txt").exists())

    def test_many_processes_at_once(self):
        for _ in range(2):
            for process in [self.start() for _ in range(8)]:
                self.finish(process)
        self.assertEqual(len(self.images()), 1)
        self.assertGreater(self.stored(), 0)
