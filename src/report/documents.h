#pragma once

#include <unistd.h>

#include <array>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "report/finding.h"
#include "report/json_file.h"
#include "report/log.h"
#include "report/sink.h"

namespace mylna::report {

// The XML, JSON and SARIF of one process. A document has one writer and is always completed, so a
// child takes a file of its own, and makes it only once there is something to say.
class Documents {
 public:
  // Throws Error if an output cannot be opened.
  Documents(const Run& run, const Log& log);

  void start();
  // False if this process writes no XML: the text log must then tell what `piece` would.
  bool add_xml(std::string_view piece);
  // The same for a piece that is not worth making a file for.
  void write_xml(std::string_view piece);
  // Those whose creation the XML has told.
  std::set<unsigned>& announced_threads() { return announced_threads_; }
  // Brings the JSON and the SARIF up to date, in case the process is killed.
  void save_findings();
  void reached_error_limit();
  void program_ended();
  void finish();
  void restore_if_deleted() const { xml_.restore_if_deleted(); }

  void after_fork();
  void before_exec(bool traced);
  void exec_failed();
  unsigned reports_left_by_process() const {
    return earlier_reports_ + (run_.own_findings().empty() ? 0 : 1);
  }

 private:
  enum class XmlState { kNone, kUnopened, kOpen, kFinished };
  struct JsonOutput {
    const options::FilePattern& pattern;
    const JsonFormat& format;
    std::optional<JsonFile> file;
    bool failed = false;
  };

  bool has_own(const options::FilePattern& file) const { return is_first_ || file.names_process(); }
  std::string path_of(const options::FilePattern& file) const;
  void open_xml();
  void write_json(JsonOutput& output, void (JsonFile::*write)());
  void finish_json();

  const Run& run_;
  const options::Options& options_;
  const Log& log_;
  bool is_first_;  // the process that the user started, or what it became by exec
  unsigned earlier_reports_ = options_.earlier_reports;
  pid_t pid_ = getpid();
  bool silent_ = false;
  bool ended_ = false;
  XmlState xml_state_ = XmlState::kNone;
  Sink xml_;
  std::set<unsigned> announced_threads_;
  std::size_t provisional_bytes_ = 0;  // the end that was written in case an exec succeeds
  std::array<JsonOutput, 2> json_outputs_{
      {{options_.json_file, kJsonFormat}, {options_.sarif_file, kSarifFormat}}};
};

}  // namespace mylna::report
