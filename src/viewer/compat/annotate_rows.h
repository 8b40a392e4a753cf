#pragma once

// A profile as callgrind_annotate sees it: a function has a row for each file that its code comes from,
// and each level of recursion is a function.

#include <map>
#include <string>
#include <vector>

#include "profile/call_graph.h"

namespace mylna::viewer {

// `Costs` here end with the last event that the file gives; the layout shows a dot for the others.
struct AnnotateCall {
  profile::Cost count = 0;
  profile::Costs inclusive;
};
using AnnotateCalls = std::map<std::size_t, AnnotateCall>;  // by the row at the other end

struct AnnotateRow {
  std::string name;  // file:function
  std::string object_suffix;
  profile::FileId file = 0;
  profile::Costs self;
  profile::Costs inclusive;
  AnnotateCalls callers;
  AnnotateCalls callees;
};

struct AnnotateLine {
  profile::Costs self;
  AnnotateCalls calls;
};

class AnnotateRows {
 public:
  AnnotateRows(const profile::Profile& profile, const profile::CallGraph& graph);

  const std::vector<AnnotateRow>& rows() const { return rows_; }
  // For each of the files, its lines by number.
  std::map<profile::FileId, std::map<std::uint32_t, AnnotateLine>> lines(
      const std::vector<bool>& files) const;
  // Relative, if the file lies below the current folder.
  std::string_view file_name(profile::FileId file) const;

 private:
  std::size_t add_row(profile::FunctionId function, profile::FileId file);
  std::uint64_t key_of(profile::FunctionId function, profile::FileId file) const;
  void add_given(profile::Costs& sum, profile::CostSpan costs) const;

  const profile::Profile& profile_;
  std::string folder_;
  profile::NameTable names_;
  std::vector<std::uint32_t> name_of_;  // by FunctionId
  std::unordered_map<std::uint64_t, std::size_t> row_ids_;
  std::vector<AnnotateRow> rows_;
};

}  // namespace mylna::viewer
