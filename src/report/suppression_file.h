#pragma once

#include <set>
#include <string>
#include <vector>

#include "findings/suppression.h"
#include "report/sink.h"

namespace mylna::report {

using findings::Suppression;

// The user's files, and then the default entries.
std::vector<Suppression> load_suppressions(const options::Options& options);

// The file of --write-suppressions. It only ever grows, so runs and processes can share it.
class SuppressionFile {
 public:
  // Throws Error if it cannot be written, or exists and is not a suppressions file.
  SuppressionFile(const std::string& path, std::string_view tool);

  // Passes over an entry that the file has. False, with errno set, if the write fails.
  bool add(const Suppression& entry);
  void restore_if_deleted() const { sink_.restore_if_deleted(); }

 private:
  Sink sink_;
  std::set<std::string> bodies_;
};

}  // namespace mylna::report
