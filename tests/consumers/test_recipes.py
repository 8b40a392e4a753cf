"""Runs the recipes of docs/ci.md as they are written, each on a project with one planted error."""

import json
import os
import re
import subprocess
import sys
import unittest

from harness import BUILD, HERE, MYLNA, Case, needs, run

PAGE = (HERE.parent.parent / "docs" / "ci.md").read_text()
PYTHON = "/usr/bin/python3"
OVERRUN = """#include <stdlib.h>
int main(int argc, char** argv) {
  volatile char* block = malloc(4);
  block[argc > 1 ? 4 : 3] = 1;  // planted
  free((void*)block);
}
"""
EXTENSION = """#include <Python.h>
static PyObject* overrun(PyObject* module, PyObject* none) {
  volatile char* block = PyMem_Malloc(20);
  block[20] = 1;  // planted
  PyMem_Free((void*)block);
  Py_RETURN_NONE;
}
static PyMethodDef methods[] = {{"overrun", overrun, METH_NOARGS}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "planted", 0, -1, methods};
PyMODINIT_FUNC PyInit_planted(void) { return PyModule_Create(&definition); }
"""


def recipe(heading, language):
    section = PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]
    return re.search(rf"(?s)```{language}\n(.*?)```", section)[1]


class Recipes(Case):
    def make_project(self, files):
        self.project = self.folder / self.id().split(".")[-1]
        for name, text in files.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text)

    def shell(self, script, path=os.environ["PATH"]):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        return run("sh", "-ec", script, cwd=self.project,
                   env={**environment, "PATH": f"{BUILD / 'bin'}:{path}", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})

    def check_failure(self, result, source, reports="."):
        self.assertNotEqual(result.returncode, 0, result.stdout)
        self.assertIn("<script", (self.project / reports / "report.html").read_text())
        [sarif] = json.loads((self.project / reports / "report.sarif").read_text())["runs"]
        errors = [each for each in sarif["results"] if each["level"] != "note"]
        self.assertEqual([each["ruleId"] for each in errors], ["InvalidWrite"], result.stdout)
        place = errors[0]["locations"][0]["physicalLocation"]
        self.assertEqual(place["artifactLocation"]["uri"], source)
        lines = (self.project / source).read_text().splitlines()
        self.assertIn("// planted", lines[place["region"]["startLine"] - 1])
        return errors[0]

    @needs("ctest")
    def test_ctest(self):
        self.make_project({"main.c": OVERRUN, "CMakeLists.txt": f"""
            cmake_minimum_required(VERSION 3.19)
            project(planted C)
            enable_testing()
            {recipe("CTest", "cmake")}
            mylna_check_tests(NAME sound TESTS sound OPTIONS --num-callers=5)
            mylna_check_tests(NAME hidden TESTS meant)
            mylna_check_tests(TOOL massif)
            add_executable(main main.c)
            if(mylna_INCLUDE_DIR)
              target_link_libraries(main mylna::client_requests)
            endif()
            add_test(NAME sound COMMAND main)
            add_test(NAME faulty COMMAND main overrun)
            add_test(NAME meant_to_fail COMMAND main overrun)
            set_tests_properties(meant_to_fail PROPERTIES WILL_FAIL ON)"""})
        result = self.shell(recipe("CTest", "sh"))
        self.assertIn("main (main.c:4)", result.stdout)
        self.assertEqual(self.check_failure(result, "main.c", "build/mylna/memcheck")["occurrenceCount"], 2)
        self.check_failure(self.shell("cmake --build build --target hidden"), "main.c", "build/mylna/hidden")
        self.shell("sed -i 's/? 4/? 3/' main.c; sed -i /WILL_FAIL/d CMakeLists.txt")
        for target in ("sound", "massif"):
            result = self.shell(f"cmake --build build --target {target}")
            self.assertEqual(result.returncode, 0, result.stdout)
            self.assertTrue((self.project / "build/mylna" / target / "report.html").exists())

    def test_a_mistaken_tool_stops_the_configuration(self):
        self.make_project({"CMakeLists.txt": """
            cmake_minimum_required(VERSION 3.19)
            project(planted NONE)
            find_package(mylna 0.1 REQUIRED)
            mylna_check_tests(TOOL memchek)"""})
        result = self.shell("cmake -B build")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("memchek", result.stdout)

    @needs("meson")
    def test_meson(self):
        self.make_project({"main.c": OVERRUN, "meson.build": """project('planted', 'c')
main = executable('main', 'main.c')
test('sound', main)
test('faulty', main, args: 'overrun')"""})
        self.check_failure(self.shell(recipe("Meson", "sh")), "main.c")

    @needs("cargo")
    def test_cargo(self):
        self.make_project({"Cargo.toml": '[package]\nname = "planted"\nversion = "0.1.0"\nedition = "2021"\n',
                           "src/lib.rs": """#[test]
fn overrun() {
    let mut block = vec![0u8; 20];
    unsafe { *block.as_mut_ptr().add(20) = 1 };  // planted
}
"""})
        self.check_failure(self.shell(recipe("cargo", "sh")), "src/lib.rs")

    def test_pytest(self):
        if not os.path.exists(PYTHON) or run(PYTHON, "-c", "import pytest").returncode != 0:
            self.skipTest("the system's pytest is not installed")
        self.make_project({"planted.c": EXTENSION,
                           "test_planted.py": "import planted\ndef test_overrun(): planted.overrun()\n"})
        headers = run(PYTHON, "-c", "import sysconfig; print(sysconfig.get_path('include'))").stdout.strip()
        subprocess.run(["gcc", "-g", "-shared", "-fPIC", f"-I{headers}", "planted.c", "-o", "planted.so"],
                       cwd=self.project, check=True)
        result = self.shell(recipe("pytest", "sh"), "/usr/bin:/bin")
        self.assertIn("1 passed", result.stdout)
        self.check_failure(result, "planted.c")

    def test_only_python_gets_its_variable_and_the_users_own_wins(self):
        show = "import os; print(os.environ.get('PYTHONMALLOC'))"
        for flags, given, seen in (([], {"PYTHONMALLOC": "pymalloc"}, "pymalloc"), (["--tool=none"], {}, "None")):
            self.assertEqual(run(MYLNA, "-q", *flags, sys.executable, "-S", "-c", show, env=given).stdout, seen + "\n")
        self.assertNotIn("PYTHON", run(MYLNA, "-q", "/usr/bin/env", env={}).stdout)


if __name__ == "__main__":
    unittest.main()
