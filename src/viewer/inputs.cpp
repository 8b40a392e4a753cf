#include "viewer/inputs.h"

#include <fmt/core.h>

#include "base/error.h"
#include "profile/files.h"
#include "profile/line_reader.h"
#include "viewer/findings/readers.h"

namespace mylna::viewer {

void Inputs::add(const std::string& path, std::string_view bytes) {
  if (profile::is_dhat(bytes)) {
    dhats.push_back({path, profile::parse_dhat(bytes, path)});
    return;
  }
  if (findings::is_report(bytes)) {
    for (auto& report : findings::parse_report(bytes, path)) reports.push_back(std::move(report));
    return;
  }
  if (bytes.starts_with("==") && bytes.size() > 2 && profile::is_digit(bytes[2])) {
    throw Error(path + ": this is a text log; errors are read from the files of --json-file or --xml-file");
  }
  if (profile::detect_kind(bytes) == profile::FileKind::kMassif) {
    heaps.push_back({path, profile::parse_massif(bytes, path)});
    return;
  }
  profile::Profile read = profile::parse_profile(bytes, path);
  std::optional<profile::Profile>& sum = read.sampled() ? samples : counts;
  (read.sampled() ? sample_files : count_files).push_back(path);
  try {
    profile::merge(sum ? *sum : sum.emplace(), std::move(read));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", path, error.what()));
  }
}

Inputs read_inputs(std::span<const std::string> paths) {
  Inputs inputs;
  std::vector<std::string> empty_files;
  for (const std::string& path : paths) {
    const std::string bytes = profile::read_file(path);
    if (bytes.empty()) {
      empty_files.push_back(path);
    } else {
      inputs.add(path, bytes);
    }
  }
  for (const std::string& path : empty_files) {
    // Valgrind's --separate-threads leaves an empty FILE beside FILE-01, FILE-02 and so on.
    bool has_threads = false;
    for (const std::string& other : paths)
      has_threads |= other.starts_with(path + "-") || other.starts_with(path + ".");
    if (!has_threads || empty_files.size() == paths.size()) throw Error(path + ": the file is empty");
  }
  return inputs;
}

}  // namespace mylna::viewer
