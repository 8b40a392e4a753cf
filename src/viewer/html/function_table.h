#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "profile/call_graph.h"
#include "viewer/html/sources.h"

namespace mylna::html {

using PageFunction = std::uint32_t;

// Numbers the functions of all of a page's profiles, so that one number means one function in each of them,
// whatever the thread or folding. The profiles must outlive the table.
class FunctionTable {
 public:
  explicit FunctionTable(Sources& sources) : sources_(sources) {}

  // The number of each node. New functions are numbered by falling cost, so the page finds them nearly
  // sorted, and the hot ones share a few shards.
  std::vector<PageFunction> number(const profile::Profile& profile, const profile::CallGraph& graph);

  // Numbers the functions of `first`, and gives those of `second` the same numbers where they correspond.
  void pair_up(const profile::Profile& first, const profile::Profile& second);

  Json json() const;

 private:
  using Key = std::tuple<std::string_view, std::string_view, std::string_view, bool>;
  static Key key_of(const profile::Profile& profile, const profile::Node& node);

  Sources& sources_;
  std::map<Key, PageFunction> numbers_;
  profile::NameTable object_paths_;
  std::vector<std::string_view> names_;
  std::vector<std::size_t> files_;
  std::vector<std::uint32_t> objects_;
  std::vector<int> inlined_;
};

}  // namespace mylna::html
