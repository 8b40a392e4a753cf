#pragma once

#include <span>
#include <string>
#include <string_view>

#include "report/frames.h"

namespace mylna::report {

enum class Ink { kAlarm, kNote, kStrong, kPlace, kFaint };

// A stack for people: the user's frames stand out, with a line of source, and the libraries' are folded.
class PrettyStack {
 public:
  PrettyStack(const options::Options& options, bool color) : options_(options), color_(color) {}

  std::string format(std::span<const Frame> frames);
  std::string paint(std::string_view text, Ink ink) const;

 private:
  std::string frame_line(const Frame& frame, bool is_first) const;
  std::string folded_line(std::span<const Frame> frames) const;
  std::string source_line(const Frame& frame);

  const options::Options& options_;
  bool color_;
  std::string source_path_;  // the file that was read last
  std::string source_;
};

}  // namespace mylna::report
