#pragma once

#include <optional>
#include <string>

#include "report/json_formats.h"
#include "report/output_file.h"

namespace mylna::report {

// The JSON or the SARIF of one process. At every moment the file is a valid document with the findings so
// far, in case the process is killed. Everything here throws Error.
class JsonFile {
 public:
  JsonFile(std::string path, const JsonFormat& format, const Run& run)
      : format_(format), run_(run), file_(std::move(path), format.name) {}

  // Adds the run's new findings, in a time that does not depend on the earlier ones.
  void catch_up();
  void write_finished();

 private:
  const JsonFormat& format_;
  const Run& run_;
  OutputFile file_;
  std::size_t findings_seen_ = 0;
  std::uint64_t end_of_list_ = 0;  // where the next finding goes; 0 if the file must be written anew
};

}  // namespace mylna::report
