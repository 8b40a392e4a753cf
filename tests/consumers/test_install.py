"""The installed tree and the Debian package, away from the checkout."""

import os
import unittest

from harness import BUILD, COMPAT, HERE, Case, needs, run


class Installation(Case):
    def check_tree(self, prefix):
        compat = prefix / "libexec" / "mylna" / "compat"
        self.assertEqual(sorted(os.listdir(compat)), sorted(os.listdir(COMPAT)))
        for alias in compat.iterdir():
            self.assertTrue(alias.resolve(strict=True).is_relative_to(prefix), alias)
        for program in (prefix / "bin").iterdir():
            self.assertTrue(program.name.startswith("mylna"), f"{program.name} may be Valgrind's too")
        for name in os.listdir(BUILD / "bin"):
            self.assertTrue((prefix / "share" / "man" / "man1" / f"{name}.1").stat().st_size)
            self.assertTrue((prefix / "share" / "bash-completion" / "completions" / name).stat().st_size)

        result = run("valgrind", "--error-exitcode=7", self.build("faulty.c"), cwd="/", env={"PATH": str(compat)})
        self.assertIn("overflow (faulty.c:10)", result.stdout)
        self.assertEqual(result.returncode, 7)
        maps = run(prefix / "bin" / "mylna", "-q", "sh", "-c", "cat /proc/$$/maps", cwd="/").stdout
        self.assertIn(str(prefix / "libexec"), maps)
        for folder in (BUILD, HERE.parent.parent):
            self.assertNotIn(f"{folder}/", maps)

    def test_an_installation_can_be_moved(self):
        result = run("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        self.assertEqual(result.returncode, 0, result.stdout)
        self.check_tree((self.folder / "first").rename(self.folder / "moved here"))

    @needs("dpkg-deb", "dpkg-shlibdeps", "file")
    def test_debian_package(self):
        result = run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stdout)
        [package] = self.folder.glob("mylna_*_amd64.deb")
        self.assertIn("libdw1", run("dpkg-deb", "--field", package, "Depends").stdout)
        run("dpkg-deb", "--extract", package, self.folder / "root")
        self.check_tree(self.folder / "root" / "usr")


if __name__ == "__main__":
    unittest.main()
