#include "viewer/html/sources.h"

#include <fmt/core.h>

#include <algorithm>

#include "viewer/source_files.h"

namespace mylna::html {
namespace {

constexpr std::uint64_t kLinesAround = 8;
constexpr std::size_t kLongestLine = 1000;

Json passages_json(const viewer::SourceFiles::Lines& lines, const std::set<std::uint64_t>& wanted) {
  Json json;
  json.begin_object().field("lineCount", lines.size()).key("passages").begin_array();
  std::uint64_t next = 1;
  for (const std::uint64_t line : wanted) {
    if (line > lines.size()) break;
    next = std::max(next, line - std::min(line, kLinesAround));
    json.begin_array().value(next).begin_array();
    for (; next <= std::min<std::uint64_t>(line + kLinesAround, lines.size()); ++next) {
      const std::string& text = lines[next - 1];
      json.value(text.size() <= kLongestLine ? text : text.substr(0, kLongestLine) + "…");
    }
    json.end_array().end_array();
  }
  return json.end_array().end_object();
}

}  // namespace

std::size_t Sources::intern(std::string_view path) {
  const std::size_t file = paths_.intern(path);
  wanted_.resize(paths_.size());
  return file;
}

void Sources::want(std::size_t file, std::uint64_t line) {
  if (line != 0) wanted_[file].insert(line);
}

ChunkId Sources::write(Chunks& chunks) const {
  Json json;
  json.begin_object().key("paths").begin_array().value("");
  for (std::uint32_t file = 1; file < paths_.size(); ++file) json.value(paths_[file]);
  json.end_array().key("texts").begin_array().value("No source: this code has no debug information (-g).");
  for (std::uint32_t file = 1; file < paths_.size(); ++file) {
    viewer::SourceFiles reader(settings_.include_folders);  // one for each file, so that none stays in memory
    if (!settings_.html_source) {
      json.value("No source: it was left out of this page (--html-source=no).");
    } else if (wanted_[file].empty()) {
      json.value("No source: no line of this file was recorded.");
    } else if (const viewer::SourceFiles::Lines* lines = reader.lines(paths_[file])) {
      json.value(chunks.add(passages_json(*lines, wanted_[file])));
    } else {
      json.value(fmt::format("No source: {} was not found. mylna-report -I names a folder to look in.",
                             profile::base_name(paths_[file])));
    }
  }
  return chunks.add(json.end_array().end_object(), Chunks::Place::kEarly);
}

}  // namespace mylna::html
