#pragma once

#include <memory>
#include <set>
#include <string>

#include "tools/callgrind/recorder.h"
#include "tools/callgrind/source_map.h"

namespace mylna::callgrind {

// By thread number, from 1.
using Recorders = std::map<int, std::unique_ptr<Recorder>>;

// Writes the profile's files. The world must be stopped.
class Dumper {
 public:
  // Throws Error if the file is sure to be unwritable, so that no run is wasted.
  explicit Dumper(Shared& shared);

  // Writes the costs since the last dump. A failure goes to the log.
  void dump(const Recorders& recorders, const std::string& trigger, bool is_last);
  static void zero(const Recorders& recorders);
  void start_over_after_fork();

  int next_part() const { return part_; }
  const Counts& dumped() const { return dumped_; }
  SourceMap& sources() { return sources_; }

 private:
  std::vector<std::string> descriptions(const std::string& trigger) const;
  void write(profile::Part part, bool is_last);

  Shared& shared_;
  SourceMap sources_;
  profile::Profile profile_;
  std::string path_;
  std::set<std::string> last_files_;  // written as if the program had ended
  bool has_written_ = false;
  int part_ = 1;
  Counts dumped_{};
};

}  // namespace mylna::callgrind
