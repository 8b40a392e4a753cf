"""The installed tree, the archive and the Debian package, away from the checkout."""

import os
import platform
import re
import shutil
import unittest

from harness import BUILD, COMPAT, HERE, Case, needs, run

ROOT = HERE.parent.parent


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
        for folder in (BUILD, ROOT):
            self.assertNotIn(f"{folder}/", maps)

    def test_an_installation_can_be_moved(self):
        result = run("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        self.assertEqual(result.returncode, 0, result.stdout)
        self.check_tree((self.folder / "first").rename(self.folder / "moved here"))

    def pack(self, generator, pattern):
        result = run("cpack", "-G", generator, "--config", BUILD / "CPackConfig.cmake", "-B", self.folder,
                     cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stdout)
        [package] = self.folder.glob(pattern)
        return package

    @needs("dpkg-deb")
    def test_debian_package(self):
        package = self.pack("DEB", "mylna_*_amd64.deb")
        depends = run("dpkg-deb", "--field", package, "Depends").stdout
        self.assertEqual(re.findall(r"lib\w+", depends), ["libc6", "libdw1", "libelf1"])
        run("dpkg-deb", "--extract", package, self.folder / "root")
        self.check_tree(self.folder / "root" / "usr")

    @needs("dpkg-query")
    def test_the_archive_needs_only_an_old_glibc(self):
        (self.folder / "any folder").mkdir()
        run("tar", "-xf", self.pack("TGZ", "mylna-*-linux-x86_64.tar.gz"), "-C", self.folder / "any folder")
        [prefix] = (self.folder / "any folder").iterdir()
        self.check_tree(prefix)
        programs = [*prefix.glob("bin/mylna-*"), *prefix.glob("libexec/mylna/mylna-*[a-z][a-z][a-z]")]
        self.assertIn(prefix / "libexec/mylna/mylna-broker", programs)
        for program in programs:
            for name, path in re.findall(r"(\S+) => (.*?)(?: \(0x\w+\))?\n", run("ldd", program).stdout):
                if not re.fullmatch(r"lib(c|m|dl|pthread)\.so\.\d", name):
                    self.assertTrue(path.startswith(str(prefix)), f"{program.name} finds {name} at {path}")

        notices = prefix / "share/doc/mylna/licences"
        for name in ("asmjit.txt", "elfutils.txt", "fmtlib.txt", "zydis.txt", "LGPL-3", "html-page.txt"):
            self.assertIn("copyright", (notices / name).read_text().lower(), name)
        self.assertNotIn("libZydis", run(prefix / "bin/mylna", "-q", "sh", "-c", "env; ldd /bin/sh").stdout)

        if platform.libc_ver()[1] != "2.36":
            self.skipTest("only a build on Debian 12 is meant for glibc 2.31")
        for binary in [*programs, *prefix.glob("libexec/mylna/lib/*")]:
            symbols = run("objdump", "--dynamic-syms", "--private-headers", binary).stdout
            self.assertEqual([line for line in symbols.splitlines() if re.search(r"GLIBC_2\.3[2-9]", line)], [],
                             f"{binary.name} needs a newer glibc: see src/portable/newer_functions.c")


class Building(Case):
    def bundle(self, name, programs):
        """Builds the page with these scripts as the only programs."""
        folder = self.folder / name
        (folder / "bin").mkdir(parents=True)
        for program, script in programs.items():
            (folder / "bin" / program).write_text(f"#!/bin/sh\n{script}\n")
            (folder / "bin" / program).chmod(0o755)
        result = run(shutil.which("cmake"), f"-DSOURCE={ROOT}/web", f"-DBUILD={folder}/web", "-DPACKAGES=--omit=dev",
                     "-P", ROOT / "cmake/build_page.cmake", env={"PATH": str(folder / "bin")})
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertEqual((folder / "web/dist/viewer.js").read_text(), "")
        return " ".join(result.stdout.split())

    def test_a_failure_of_node_costs_only_the_page(self):
        for name, programs, reason in (("none", {}, "Node.js or npm is not installed"),
                                       ("npm", {"node": "exit 0", "npm": "exit 3"}, "npm failed (3)"),
                                       ("node", {"node": "exit 4", "npm": "exit 0"}, "Node.js failed (4)")):
            self.assertIn(f"mylna-report will lack --html, because {reason}", self.bundle(name, programs))

    def test_without_apt_the_missing_tools_are_named(self):
        checkout, programs = self.folder / "checkout", self.folder / "programs"
        shutil.copytree(ROOT / "scripts", checkout / "scripts")
        shutil.copy(ROOT / "run", checkout)
        programs.mkdir()
        for name in ("dirname", "readlink", "sed", "grep", "mkdir", "flock", "paste", "cmake"):
            (programs / name).symlink_to(shutil.which(name))
        result = run(checkout / "run", "--version", env={"PATH": str(programs)})
        self.assertEqual(result.returncode, 1)
        self.assert_in_order(result.stdout, "Install these", "Ninja", "C++20 compiler", "libzydis-dev")
        self.assertNotIn("CMake", result.stdout)


if __name__ == "__main__":
    unittest.main()
