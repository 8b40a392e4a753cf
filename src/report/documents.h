#pragma once

#include <string>
#include <string_view>

#include "report/finding.h"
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
  void program_ended();
  void finish();

  void after_fork();
  void before_exec(bool traced);
  void exec_failed();

 private:
  enum class XmlState { kNone, kUnopened, kOpen, kFinished };

  bool has_own(const options::FilePattern& file) const { return is_first_ || file.names_process(); }
  std::string path_of(const options::FilePattern& file) const;
  void open_xml();
  void write_whole(const options::FilePattern& file, std::string& path, std::string (*format)(const Run&));
  void write_json_and_sarif();

  const Run& run_;
  const options::Options& options_;
  const Log& log_;
  bool is_first_;  // the process that the user started, or what it became by exec
  bool silent_ = false;
  bool ended_ = false;
  XmlState xml_state_ = XmlState::kNone;
  Sink xml_;
  std::size_t provisional_bytes_ = 0;  // the end that was written in case an exec succeeds
  std::string json_path_;
  std::string sarif_path_;
};

}  // namespace mylna::report
