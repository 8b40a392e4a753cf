// A little of everything that a profile shows: a hot loop, recursion, a cycle, templates, a thread and a
// heap. Usage: shapes ROUNDS

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace geometry {

struct Point {
  double x;
  double y;
};

using Polygon = std::vector<Point>;

inline double cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }

[[gnu::noipa]] double area(const Polygon& polygon) {
  double sum = 0;
  for (std::size_t i = 1; i < polygon.size(); ++i) {
    sum += cross(polygon[i - 1], polygon[i]);  // </script><img src="x" onerror="alert(1)">
  }
  return sum / 2;
}

[[gnu::noipa]] Polygon spiral(int corners) {
  Polygon polygon;
  for (int i = 0; i < corners; ++i) polygon.push_back({i * 0.5, i % 7 * 1.5});
  return polygon;
}

}  // namespace geometry

using Catalogue = std::map<std::string, geometry::Polygon>;

[[gnu::noipa]] long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

long descend(int depth);
[[gnu::noipa]] long ascend(int depth) { return depth == 0 ? 0 : descend(depth - 1) + fibonacci(9); }
[[gnu::noipa]] long descend(int depth) { return depth == 0 ? 1 : ascend(depth - 1) + 1; }

[[gnu::noipa]] void fill(Catalogue& catalogue, int count) {
  for (int i = 0; i < count; ++i) {
    catalogue["a polygon with the number " + std::to_string(i)] = geometry::spiral(100 + i);
  }
}

[[gnu::noipa]] double measure(const Catalogue& catalogue, int rounds) {
  double total = 0;
  for (int round = 0; round < rounds; ++round) {
    for (const auto& entry : catalogue) total += geometry::area(entry.second);
  }
  return total;
}

int main(int argc, char** argv) {
  const int rounds = argc > 1 ? std::atoi(argv[1]) : 10;
  long steps = 0;
  std::thread worker([&] { steps = descend(200) + fibonacci(20); });
  worker.join();
  Catalogue catalogue;
  fill(catalogue, 200);
  const double total = measure(catalogue, rounds);
  catalogue.clear();
  const std::vector<char> scratch(200000, 'x');
  std::printf("%ld %f %c\n", steps, total, scratch.back());
}
