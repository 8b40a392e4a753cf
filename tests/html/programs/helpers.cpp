// Errors whose suppressions are easily too wide or too narrow. Usage: helpers one|two
// Both tests reach the same deep helper, by different ways.

#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

volatile int sink;
void* volatile kept;

namespace core {

struct Row {
  int* cells = new int[2]();

  ~Row() { delete[] cells; }
  int operator[](int index) const { return cells[index]; }
  int at(int index) const { return cells[index]; }
};

int fourth(const Row& row) { return row.cells[2]; }
int third(const Row& row) { return fourth(row); }
int second(const Row& row) { return third(row); }
int first(const Row& row) { return second(row); }

}  // namespace core

[[gnu::always_inline]] inline int peek(const core::Row& row) { return row.cells[3]; }

void test_one(const core::Row& row) { sink = core::first(row); }
void test_two(const core::Row& row) { sink = core::first(row); }

void look_alikes(const core::Row& row) {
  const auto before = [&] { return row.cells[-1]; };
  const auto after = [&] { return row.cells[2]; };
  sink = before();
  sink = after();
  sink = row[2];
  sink = row.at(2);
  sink = row.at(3);
  sink = peek(row);
}

void leak() {
  kept = strdup("lost");
  kept = new std::map<int, std::string>{{1, "too long to lie within the string"}};
  kept = nullptr;
}

int main(int, char** argv) {
  const core::Row row;
  std::strcmp(argv[1], "one") == 0 ? test_one(row) : test_two(row);
  look_alikes(row);
  leak();
}
