#pragma once

#include <fstream>
#include <string>

// With --track-origins=yes, an undefined output must name an input of its own case as its origin. The inputs
// of successive cases are made undefined by different functions, so a lost or stale origin shows.
namespace mylna::fuzzer {

class Origins {
 public:
  // Memcheck answers questions in its log.
  explicit Origins(const std::string& log_path);

  void next_case() { ++case_; }
  void set_bits(const void* place, const void* bits, std::size_t size) const;
  // What is wrong with the origin of the first undefined byte, or nothing.
  std::string check(const void* place, std::size_t size);

 private:
  std::ifstream log_;
  unsigned case_ = 0;
};

}  // namespace mylna::fuzzer
