#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/private_fd.h"
#include "report/documents.h"
#include "report/finding.h"
#include "report/suppression_file.h"
#include "report/text_format.h"

namespace mylna::report {

// Sends what the Reporter has decided to show to the outputs that the user asked for. Not thread-safe.
class Presenter {
 public:
  Presenter(const Run& run, Log& log);

  void banner();
  void show(const Finding& finding);
  void write_suppression(const Finding& finding);
  void client_message(const Thread& thread, std::string_view text, std::span<const Frame> frames);
  void end_client_line();
  void death(const Death& death, const std::string& remark);
  void summary();
  // The last step, for the files that are written a piece at a time.
  void restore_deleted_files();

  Documents& documents() { return documents_; }
  TextFormat& text() { return text_; }

 private:
  void print_lines(std::string_view lines);
  void print_finding(const Finding& finding);
  bool wants_suppression();
  void list_errors();
  void list_suppressions();

  const Run& run_;
  const options::Options& options_;
  Log& log_;
  TextFormat text_;
  Documents documents_;
  std::optional<SuppressionFile> written_;
  PrivateFd answers_;  // open while --gen-suppressions=yes is to ask
  bool in_client_line_ = false;
};

}  // namespace mylna::report
