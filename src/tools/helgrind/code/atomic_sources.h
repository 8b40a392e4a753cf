#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "debuginfo/symbolizer.h"
#include "tools/helgrind/memory/sites.h"

namespace mylna::helgrind {

// One C or C++ file, as far as atomics go. It is not preprocessed, and any text is accepted.
class SourceFile {
 public:
  explicit SourceFile(std::string_view text);

  const std::vector<std::string>& quoted_includes() const { return includes_; }
  // Adds its atomic variables, members and types, and its macros that use one or an atomic operation.
  void add_atomic_names(std::set<std::string, std::less<>>& names) const;
  // Lines count from 1.
  Atomicity atomicity_of(int line, const std::set<std::string, std::less<>>& names) const;

 private:
  struct Word {
    std::string text;
    int line;
    char next;           // the first character after it that is not a space
    bool ends_sentence;  // a ; { or }, or the end of a directive, comes before the next word
    bool is_in_directive;
  };

  bool is_omp_atomic(std::size_t index) const;

  std::vector<Word> words_;
  std::vector<std::string> includes_;
};

// On x86 an atomic load or store is a plain move. This tells them apart by where they come from: a header of
// atomics, or a line that names an atomic operation or variable. Not thread-safe.
class AtomicSources {
 public:
  Atomicity atomicity_of(std::span<const debuginfo::Frame> frames);

 private:
  const SourceFile* file_at(const std::string& path);
  void collect_names(const std::string& path, std::set<std::string>& visited,
                     std::set<std::string, std::less<>>& names);

  std::map<std::string, std::optional<SourceFile>> files_;
  std::map<std::string, std::set<std::string, std::less<>>> names_;  // by path, with those of its includes
};

}  // namespace mylna::helgrind
