// DHAT's JSON file, version 2, as docs/formats.md describes it.

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "profile/dhat_profile.h"

namespace mylna::profile {
namespace {

constexpr Cost kDhatVersion = 2;
constexpr Cost kLargestCountedBlock = Cost{1} << 32;

// Visits the numbers of a point that the file has, by their keys.
template <class Point, class Visit>
void for_each_figure(const DhatProfile& profile, Point& point, Visit&& visit) {
  visit("tb", point.figures.total_bytes);
  visit("tbk", point.figures.total_blocks);
  if (profile.has_lifetimes) {
    visit("mb", point.most_bytes);
    visit("mbk", point.most_blocks);
    visit("gb", point.figures.peak_bytes);
    visit("gbk", point.peak_blocks);
    visit("eb", point.figures.unfreed_bytes);
    visit("ebk", point.figures.unfreed_blocks);
  }
  if (profile.has_accesses) {
    visit("rb", point.read_bytes);
    visit("wb", point.written_bytes);
  }
}

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void append_point(std::string& text, const DhatProfile& profile, const DhatPoint& point) {
  const auto out = std::back_inserter(text);
  text += '{';
  for_each_figure(profile, point,
                  [&](const char* key, Cost value) { fmt::format_to(out, "\"{}\":{},", key, value); });
  if (profile.has_lifetimes) fmt::format_to(out, "\"tl\":{:.0f},", point.lifetimes);
  if (!point.accesses.empty()) {
    std::vector<Cost> numbers;
    for (const AccessRun& run : point.accesses) {
      if (run.length > 1) numbers.push_back(-run.length);
      numbers.push_back(run.count);
    }
    fmt::format_to(out, "\"acc\":[{}],", fmt::join(numbers, ","));
  }
  fmt::format_to(out, "\"fs\":[{}]}}", fmt::join(point.frames, ","));
}

class DhatReader {
  using Json = nlohmann::json;

 public:
  explicit DhatReader(std::string_view name) : name_(name) {}

  DhatProfile read(std::string_view bytes) {
    Json file;
    try {
      file = Json::parse(bytes);
    } catch (const Json::exception& error) {
      const std::string_view what = error.what();
      fail(fmt::format("the JSON is damaged or cut short: {}",
                       what.substr(what.find(' ') + 1, kLongestCause)));
    }
    read_header(file);
    for (const Json& frame : list(file, "ftbl")) {
      if (!frame.is_string()) fail("\"ftbl\" holds something that is no text");
      labels_.push_back(labels_.empty() ? 0 : profile_.labels.intern(frame.get_ref<const std::string&>()));
    }
    for (const Json& point : list(file, "pps")) {
      place_ = fmt::format("program point {}: ", profile_.points.size() + 1);
      profile_.points.push_back(read_point(point));
    }
    return std::move(profile_);
  }

 private:
  static constexpr std::size_t kLongestCause = 160;

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error(fmt::format("{}: {}{}", name_, place_, cause));
  }

  const Json& member(const Json& object, const char* key, bool (Json::*is_right)() const noexcept,
                     std::string_view kind) const {
    const auto found = object.find(key);
    if (found == object.end()) fail(fmt::format("\"{}\" is missing", key));
    if (!((*found).*is_right)()) fail(fmt::format("\"{}\" is not {}", key, kind));
    return *found;
  }
  Cost number(const Json& object, const char* key) const {
    const Json& value = member(object, key, &Json::is_number_unsigned, "a whole number from 0 up");
    return static_cast<Cost>(std::min<std::uint64_t>(value.get<std::uint64_t>(), INT64_MAX));
  }
  std::string text(const Json& object, const char* key) const {
    return member(object, key, &Json::is_string, "a text").get<std::string>();
  }
  bool flag(const Json& object, const char* key) const {
    return member(object, key, &Json::is_boolean, "true or false").get<bool>();
  }
  const Json& list(const Json& object, const char* key) const {
    return member(object, key, &Json::is_array, "a list");
  }

  void read_header(const Json& file) {
    if (const Cost version = number(file, "dhatFileVersion"); version != kDhatVersion)
      fail(fmt::format("this is version {} of DHAT's format; only version {} can be read", version,
                       kDhatVersion));
    profile_.mode = text(file, "mode");
    profile_.verb = text(file, "verb");
    profile_.has_lifetimes = flag(file, "bklt");
    profile_.has_accesses = flag(file, "bkacc");
    if (file.contains("bu")) profile_.byte_word = text(file, "bu");
    if (file.contains("bsu")) profile_.bytes_word = text(file, "bsu");
    if (file.contains("bksu")) profile_.blocks_word = text(file, "bksu");
    profile_.time_unit = text(file, "tu");
    profile_.million_time_units = text(file, "Mtu");
    profile_.command = text(file, "cmd");
    profile_.pid = number(file, "pid");
    profile_.end_time = number(file, "te");
    if (file.contains("ending")) profile_.ending = find_ending(text(file, "ending")).value_or(Ending());
    if (!profile_.has_lifetimes) return;
    profile_.short_lifetime = number(file, "tuth");
    profile_.peak_time = number(file, "tg");
  }

  DhatPoint read_point(const Json& object) const {
    DhatPoint point;
    for_each_figure(profile_, point, [&](const char* key, Cost& value) { value = number(object, key); });
    if (profile_.has_lifetimes) {
      point.lifetimes = member(object, "tl", &Json::is_number, "a number").get<double>();
      if (point.lifetimes < 0 || point.lifetimes > 0x1p126) fail("\"tl\" is no sum of lifetimes");
      if (point.mean_lifetime() <= static_cast<double>(profile_.short_lifetime))
        point.figures.short_lived_blocks = point.figures.total_blocks;
    }
    if (object.contains("acc")) point.accesses = read_accesses(list(object, "acc"));
    for (const Json& frame : list(object, "fs")) {
      if (!frame.is_number_unsigned() || frame.get<std::uint64_t>() >= labels_.size())
        fail("\"fs\" names a frame that \"ftbl\" lacks");
      point.frames.push_back(labels_[frame.get<std::size_t>()]);
    }
    return point;
  }

  // A negative number says how often the next one stands.
  std::vector<AccessRun> read_accesses(const Json& numbers) const {
    std::vector<AccessRun> runs;
    Cost length = 0, size = 0;
    for (const Json& each : numbers) {
      if (each.is_number_unsigned()) {
        length = std::max<Cost>(length, 1);
        size += length;
        if (size > kLargestCountedBlock) fail("\"acc\" covers more than the limit of 4 GiB");
        append_run(runs, {std::exchange(length, 0), static_cast<Cost>(std::min<std::uint64_t>(
                                                        each.get<std::uint64_t>(), AccessRun::kMany))});
      } else if (each.is_number_integer() && length == 0) {
        length = -std::max(each.get<Cost>(), -kLargestCountedBlock - 1);
      } else {
        fail("\"acc\" holds something that is neither a count nor the length of a run");
      }
    }
    if (length != 0) fail("\"acc\" ends with the length of a run");
    return runs;
  }

  std::string_view name_;
  std::string place_;
  std::vector<LabelId> labels_;  // by index of "ftbl"
  DhatProfile profile_;
};

}  // namespace

bool is_dhat(std::string_view bytes) {
  constexpr std::string_view kKey = "\"dhatFileVersion\"", kBlanks = " \t\r\n";
  const auto goes_on_with = [&](std::size_t from, char letter) {
    const std::size_t at = bytes.find_first_not_of(kBlanks, from);
    return at != std::string_view::npos && bytes[at] == letter;
  };
  if (!goes_on_with(0, '{')) return false;
  const std::size_t key = bytes.find(kKey);
  return key != std::string_view::npos && goes_on_with(key + kKey.size(), ':');
}

DhatProfile parse_dhat(std::string_view bytes, std::string_view name) { return DhatReader(name).read(bytes); }

std::string dhat_text(const DhatProfile& profile) {
  std::string text = fmt::format("{{\"dhatFileVersion\":{}\n", kDhatVersion);
  const auto add = [&text](const char* key, const auto& value) {
    text += fmt::format(",\"{}\":{}\n", key, value);
  };
  add("mode", json_string(profile.mode));
  add("verb", json_string(profile.verb));
  add("bklt", profile.has_lifetimes);
  add("bkacc", profile.has_accesses);
  if (const DhatProfile usual;
      profile.bytes_word != usual.bytes_word || profile.blocks_word != usual.blocks_word) {
    add("bu", json_string(profile.byte_word));
    add("bsu", json_string(profile.bytes_word));
    add("bksu", json_string(profile.blocks_word));
  }
  add("tu", json_string(profile.time_unit));
  add("Mtu", json_string(profile.million_time_units));
  if (profile.has_lifetimes) add("tuth", profile.short_lifetime);
  add("cmd", json_string(profile.command));
  add("pid", profile.pid);
  add("te", profile.end_time);
  if (profile.has_lifetimes) add("tg", profile.peak_time);
  if (!profile.ending.is_normal()) add("ending", json_string(profile.ending.line()));
  text += ",\"pps\":\n [";
  for (const DhatPoint& point : profile.points) {
    if (&point != profile.points.data()) text += "\n ,";
    append_point(text, profile, point);
  }
  // The root takes the place of label 0, so a frame without a name needs a label of its own.
  text += "\n ]\n,\"ftbl\":\n [\"[root]\"";
  for (LabelId label = 1; label < profile.labels.size(); ++label)
    text += "\n ," + json_string(profile.labels[label]);
  return text + "\n ]\n}\n";
}

}  // namespace mylna::profile
