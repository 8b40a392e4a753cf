"""Seeded C programs with arrays, loops and calls, many in one file.

Each is a function of `extra`. It is correct while that is 0, and otherwise makes its one planted overrun.
"""
import random
from dataclasses import dataclass

TYPES = ["char", "short", "int", "long", "float", "double"]
COUNTERS = ["int", "int", "long", "unsigned", "size_t"]

PROLOGUE = r"""
#include <alloca.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define APART __attribute__((noinline))
volatile double sink;
volatile int zero;
static int zeroes;
static char *volatile supply;
static wchar_t *volatile wide_supply;
"""

MAIN = r"""
// Without arguments, runs them all correctly. With one, runs each overrun in a child, and prints its status.
int main(int count, char **arguments) {
  (void)arguments;
  zeroes = open("/dev/zero", O_RDONLY);
  supply = memset(calloc(4096, 1), 'x', 4095);
  wide_supply = wmemset(calloc(4096, sizeof(wchar_t)), L'x', 4095);
  for (size_t index = 0; index < sizeof programs / sizeof *programs; ++index) {
    programs[index](zero);
    if (count == 1) continue;
    int status = 0;
    fprintf(stderr, "program %zu\n", index);
    if (fork() == 0) {
      alarm(20);
      programs[index](extras[index]);
      _exit(0);
    }
    wait(&status);
  }
  return 0;
}
"""


@dataclass
class Array:
    name: str
    type: str
    length: int
    storage: str  # local, static, global, varying or alloca

    def declaration(self) -> str:
        if self.storage == "alloca":
            return f"{self.type} *{self.name} = alloca(({self.length} + zero) * sizeof({self.type}));"
        length = f"{self.length} + zero" if self.storage == "varying" else str(self.length)
        return f"{'static ' if self.storage == 'static' else ''}{self.type} {self.name}[{length}];"


class Program:
    def __init__(self, number: int, choices: random.Random) -> None:
        self.name, self.choices = f"program{number}", choices
        self.outside: list[str] = []
        self.names = 0
        self.planted = ""
        self.extra = choices.choice([1, 1, 2, 3, 5, 8, 16])
        arrays = [self.new_array() for _ in range(choices.randint(2, 5))]
        lines = [line for array in arrays for line in self.define(array)]
        count = choices.randint(2, 5)
        faulty = choices.randrange(count)
        for index in range(count):
            lines += self.block(arrays, index == faulty)
        lines += [f"KEEP({array.name});" for array in arrays]
        self.text = "\n".join([*self.outside, f"APART static void {self.name}(int extra) {{",
                               *(f"  {line}" for line in lines), "}", ""])

    def new_name(self, stem: str) -> str:
        self.names += 1
        return f"{self.name}_{stem}{self.names}"

    def new_array(self, storages: str = "local local local local local global global static varying alloca") -> Array:
        length = self.choices.choice([self.choices.randint(2, 20), self.choices.randint(2, 90), 8, 16, 64])
        return Array(self.new_name("array"), self.choices.choice(TYPES + ["char", "int"]), length,
                     self.choices.choice(storages.split()))

    def define(self, array: Array) -> list[str]:
        fill = [f"memset({array.name}, 0, {array.length} * sizeof *{array.name});", f"KEEP({array.name});"]
        if array.storage != "global":
            return [array.declaration(), *fill]
        self.outside.append(array.declaration())
        return fill

    def block(self, arrays: list[Array], is_faulty: bool) -> list[str]:
        """One statement, perhaps in a block with an array of its own, whose place others may share."""
        if self.choices.random() < 0.3:
            inner = self.new_array("local")
            body = [*self.define(inner), *self.statement([inner, *arrays], inner, is_faulty), f"KEEP({inner.name});"]
            return ["{", *(f"  {line}" for line in body), "}"]
        return self.statement(arrays, self.choices.choice(arrays), is_faulty)

    def statement(self, arrays: list[Array], array: Array, is_faulty: bool) -> list[str]:
        if not is_faulty and self.choices.random() < 0.4:
            return self.decoy(array, self.choices.choice(arrays))
        kinds = ["loop"] * 4 + ["callee"] * 3 + ["index"] * 2 + ["library"] * 3
        kind = self.choices.choice(kinds)
        extra = "extra" if is_faulty else "zero"
        self.planted = kind if is_faulty else self.planted
        length = f"({array.length} + {extra})"
        if kind == "loop":
            return self.loop(array.name, array.type, length, array.length)
        if kind == "callee":
            callee = self.new_name("callee")
            body = self.loop("values", array.type, "length", array.length)
            attribute = self.choices.choice(["APART", ""])
            self.outside += [f"{attribute} static void {callee}({array.type} *values, int length) {{",
                             *(f"  {line}" for line in body), "}"]
            return [f"{callee}({array.name}, {length});"]
        if kind == "index":
            index = self.choices.choice([f"{array.length - 1} + {extra}", f"-{extra}"])
            access = f"{array.name}[({self.choices.choice(['int', 'long'])})({index})]"
            return [self.choices.choice([f"sink = {access};", f"{access} = 1;"])]
        return self.library_call(array, length)

    def loop(self, name: str, element: str, length: str, real_length: int) -> list[str]:
        counter = self.choices.choice(COUNTERS)
        head, access = self.choices.choice([
            (f"for ({counter} i = 0; i < ({counter})n; i++)", f"{name}[i]"),
            (f"for ({counter} i = 1; i <= ({counter})n; i++)", f"{name}[i - 1]"),
            (f"for ({element} *p = {name}, *end = p + n; p != end; p++)", "*p"),
            (f"for ({element} *p = {name}; n-- > 0;)", "*p++"),
            ("for (int i = 0; i < n; i++)", f"{name}[{real_length - 1} - i]"),
            (f"for ({element} *p = {name} + {real_length}; n > 0; n--)", "*--p"),
            ("for (int i = (n - 1) % 2; i < n; i += 2)", f"{name}[i]"),
            ("for (int i = 0, kept = 0; i < 2 * n; i++) if (i % 2 == zero)", f"{name}[kept++]"),
        ])
        action = self.choices.choice([f"{access} = total++;", f"total += {access};", f"{access} += 2;",
                                      f"sink = {access};"])
        return ["{", f"  int n = {length};", f"  {element} total = 0;", f"  {head}", f"    {action}",
                "  sink = total;", "}"]

    def library_call(self, array: Array, length: str) -> list[str]:
        name, size = array.name, f"{length} * sizeof *{array.name}"
        calls = [f"memset({name}, 1, {size});", f"memcpy({name}, supply, {size});",
                 f"memmove(supply + 2048, {name}, {size}); memset(supply, 'x', 4095);",
                 f"sink = read(zeroes, {name}, {size});", f"sink = memchr({name}, 255 + 256, {size}) == 0;"]
        calls[-1] = f"memset({name}, 0, {array.length} * sizeof *{name}); KEEP({name}); " + calls[-1]
        if array.type == "char":
            text = f"supply + 4096 - {length}"
            calls = calls[:4] + [f"strcpy({name}, {text});", f"{name}[0] = 0; strcat({name}, {text});",
                                 f"strncpy({name}, supply, {length});", f'sprintf({name}, "%s%d", {text} + 1, zero);',
                                 f'snprintf({name}, {length}, "%d%s", zero, supply);']
        if array.type == "int":
            calls += [f"wcscpy({name}, wide_supply + 4096 - {length});", f"wcsncpy({name}, wide_supply, {length});",
                      f'swprintf({name}, 200, L"%ls", wide_supply + 4096 - {length});']
        return [self.choices.choice(calls)]

    def decoy(self, one: Array, other: Array) -> list[str]:
        """Correct code that looks as if it crossed from one array into another."""
        a, b, n, m = one.name, other.name, one.length, other.length
        bias = self.choices.choice([1, 4, 8, 16, n, m])
        return self.choices.choice([
            [f"for (long i = {bias}; i < {bias + n} + zero; i++) sink = {a}[i - {bias}];"],
            [f"for (long i = -{bias}; i < {n - bias} + zero; i++) sink = {a}[i + {bias}] + {b}[zero];"],
            [f"sink = ({a} + {n})[-1 - zero] + {b}[zero];"],
            [f"for (int i = 0; i < {n + m} + zero; i++) {{", f"  if (i < {n}) {a}[i] = 1;",
             f"  else {b}[i - {n}] = 1;", "}"],
            ["{", f"  char *cursor = (char *){a};", f"  for (size_t i = 0; i < {n} * sizeof *{a} + {m} + zero; i++) {{",
             f"    if (i == {n} * sizeof *{a}) cursor = (char *){b};", "    *cursor++ = 0;", "  }", "}"],
            ["{", f"  char *both[] = {{(char *){a}, (char *){b}}};", "  for (int which = 0; which < 2 + zero; which++)",
             f"    for (int i = 0; i < {min(n, m)} + zero; i++) both[which][i] = 0;", "}"],
            [f"for (int i = 0; i < {min(n, m)} + zero; i++) *((i & 1 ? (char *){a} : (char *){b}) + i) = 0;"],
            [f"for (int i = 0; i < {min(n, m)} + zero; i++) {a}[i] = {b}[{m - 1} - i] > 0;"],
            [f"for (int i = 0; i < 3 * {n} + zero; i++) sink = {a}[i % {n}];"],
            [f'snprintf((char *){a}, 4096 + zero, "%d", zero); sink = strnlen((char *){a}, 4096 + zero);'],
        ])


def generate(seed: int, count: int) -> tuple[str, list[Program]]:
    programs = [Program(number, random.Random(f"{seed}/{number}")) for number in range(count)]
    tables = (f"static void (*const programs[])(int) = {{{', '.join(each.name for each in programs)}}};\n"
              f"static const int extras[] = {{{', '.join(str(each.extra) for each in programs)}}};\n")
    return PROLOGUE + "\n".join(each.text for each in programs) + tables + MAIN, programs
