#pragma once

#include <set>
#include <span>
#include <string>

#include "report/frames.h"
#include "report/sink.h"
#include "report/suppression.h"

namespace mylna::report {

// For --gen-suppressions: every frame, under names that Valgrind matches too.
Suppression exact_suppression(const Report& report, std::span<const Frame> frames);

// The fewest frames that still pin down the place in the user's code, and that optimisation leaves alone.
Suppression short_suppression(const Report& report, std::span<const Frame> frames);

// The file of --write-suppressions. It only ever grows, so runs and processes can share it.
class SuppressionFile {
 public:
  // Throws Error if it cannot be written, or exists and is not a suppressions file.
  explicit SuppressionFile(const std::string& path);

  // Passes over an entry that the file has. False, with errno set, if the write fails.
  bool add(const Suppression& entry);

 private:
  Sink sink_;
  std::set<std::string> bodies_;
};

}  // namespace mylna::report
