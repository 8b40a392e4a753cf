import assert from "node:assert/strict";
import { test } from "node:test";
import { fitName, matcher, shortName, spellings, splitName } from "../src/text/names";

test("long names lose their arguments, and nothing else", () => {
  const cases = [
    ["fibonacci(int)", "fibonacci(int)"],
    ["void std::vector<int, std::allocator<int> >::emplace<int&>(int&)", "std::vector<…>::emplace<…>(…)"],
    ["std::ostream& std::operator<< <char>(std::ostream&, char const*)", "std::operator<< <…>(…)"],
    ["a::Set<std::pair<int, int> >::operator<(a::Set const&) const", "a::Set<…>::operator<(…) const"],
    ["(anonymous namespace)::Parser::operator()(int, char)", "Parser::operator()(…)"],
    ["operator delete(void*, unsigned long)", "operator delete(…)"],
    [
      "<alloc::vec::Vec<T> as core::clone::Clone>::clone",
      "<alloc::vec::Vec<T> as core::clone::Clone>::clone",
    ],
    ["net/http.(*Server).ListenAndServe", "net/http.(*Server).ListenAndServe"],
    ["a name whose brackets < do not pair up", "a name whose brackets < do not pair up"],
  ];
  for (const [name = "", short] of cases) assert.equal(shortName(name), short);
  assert.equal(fitName("outer::inner::Widget::resize(int, int)", 16), "Widget::resize");
});

test("a cut name keeps its last part, and an operator its parentheses", () => {
  assert.equal(fitName("outer::inner::Widget::operator()(int) const", 18), "Widget::operator()");
  assert.equal(fitName("run(int)::{lambda(int)#1}::operator()() const", 12), "operator()");
  assert.deepEqual(splitName("a::B::f(c::D)"), ["a::B", "::f(c::D)"]);
  assert.deepEqual(splitName("a::B::operator c::D()"), ["a::B", "::operator c::D()"]);
});

test("a search finds a name as it is shown", () => {
  const name = spellings("std::__cxx11::basic_string<char, std::char_traits<char> >::append(char const*)");
  for (const query of [
    "std::basic_string<…>::append",
    "string<...>::append",
    "std::basic_string<char",
    "__cxx11",
  ])
    assert.ok(matcher(query)(name), query);
});

test("a search takes words literally, in any order and letter case", () => {
  assert.ok(matcher("int) VEC[")("vec[](int)"));
  assert.ok(!matcher("a.c")("abc"));
});
