#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "findings/document.h"
#include "profile/dhat_profile.h"
#include "profile/heap_profile.h"
#include "profile/profile.h"

namespace mylna::viewer {

struct NamedHeap {
  std::string path;
  profile::HeapProfile heap;
};

struct NamedDhat {
  std::string path;
  profile::DhatProfile profile;
};

// The files of a command line. Profiles of one kind are merged; heaps, whose peaks do not add up, are not.
struct Inputs {
  std::optional<profile::Profile> counts;
  std::optional<profile::Profile> samples;
  std::vector<std::string> count_files;
  std::vector<std::string> sample_files;
  std::vector<NamedHeap> heaps;
  std::vector<NamedDhat> dhats;
  std::vector<findings::Document> reports;  // of errors and leaks

  // Throws Error.
  void add(const std::string& path, std::string_view bytes);
};

Inputs read_inputs(std::span<const std::string> paths);

}  // namespace mylna::viewer
