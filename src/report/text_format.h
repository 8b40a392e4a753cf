#pragma once

#include <span>
#include <string>

#include "report/finding.h"
#include "report/log.h"
#include "report/pretty_stack.h"

namespace mylna::report {

// Findings as lines of text without the log's prefix, each with its newline: classic or pretty.
class TextFormat {
 public:
  TextFormat(const options::Options& options, const Log& log)
      : options_(options), log_(log), pretty_(options, log.has_color()) {}

  std::string stack(std::span<const Frame> frames);
  std::string classic_stack(std::span<const Frame> frames) const;
  std::string finding(const Finding& finding);
  std::string death(const Death& death, const std::string& remark);

  // With the --error-markers, the blank line, and a "Thread N:" if the thread has changed.
  std::string entry(const Finding& finding);

 private:
  std::string headline(std::string_view text) const;

  const options::Options& options_;
  const Log& log_;
  PrettyStack pretty_;
  unsigned last_thread_ = 1;
};

}  // namespace mylna::report
