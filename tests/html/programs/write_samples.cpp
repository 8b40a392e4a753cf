// Usage: write_samples FOLDER FILE. Writes samples of FOLDER/shapes with known counts, which a real sampler
// cannot give. `area` has two callers and a different callee under each, so that an exact flame graph differs
// from one estimated from edges.

#include <string>
#include <vector>

#include "profile/files.h"
#include "profile/pprof_writer.h"

int main(int argc, char** argv) {
  using mylna::profile::PprofWriter;
  using mylna::profile::SourceFrame;
  if (argc != 3) return 2;
  const std::string program = std::string(argv[1]) + "/shapes";
  const std::string source = program + ".cpp";
  const char* area = "geometry::area(std::vector<geometry::Point, std::allocator<geometry::Point> > const&)";

  PprofWriter writer("cpu", 1'000'000);
  const PprofWriter::MappingId mapping = writer.add_mapping({0x1000, 0x2000}, 0x1000, program, "");
  mylna::Address address = 0x1000;
  const auto at = [&](const std::vector<SourceFrame>& frames) {
    return writer.add_location(mapping, address += 4, frames);
  };
  const auto in_main = at({{"main", source, 67}});
  const auto in_spiral = at({{"geometry::spiral(int)", source, 32}});
  const auto in_area = at({{area, source, 24}});
  const auto in_cross = at({{"geometry::cross", source, 20}, {area, source, 25}});
  const auto in_fibonacci = at({{"fibonacci(int)", source, 40}});

  const PprofWriter::Thread first{.pid = 100, .tid = 100, .name = "shapes", .command = "./shapes 10"};
  const PprofWriter::Thread worker{.pid = 100, .tid = 101, .name = "worker", .command = "./shapes 10"};
  writer.add_sample(std::vector{in_cross, in_main}, 500, first);
  writer.add_sample(std::vector{in_area, in_spiral, in_main}, 300, first);
  writer.add_sample(std::vector{in_fibonacci, in_fibonacci, in_fibonacci}, 200, worker);
  mylna::profile::write_file(argv[2], writer.gzipped());
}
