#include "viewer/text/wording.h"

#include <fmt/core.h>

#include <cmath>
#include <span>

#include "base/text.h"
#include "debuginfo/names.h"

namespace mylna::viewer {
namespace {

std::string scaled_text(double value, double step, std::span<const std::string_view> units) {
  std::size_t unit = 0;
  for (; std::abs(value) >= 999.5 && unit + 1 < units.size(); ++unit) value /= step;
  const bool whole = std::abs(value) >= 99.95 || (unit == 0 && value == std::floor(value));
  return fmt::format("{:.{}f} {}", value, whole ? 0 : std::abs(value) >= 9.995 ? 1 : 2, units[unit]);
}

}  // namespace

std::string counted(profile::Cost number, std::string_view thing) {
  return fmt::format("{} {}{}", with_commas(number), thing, number == 1 ? "" : "s");
}

std::string percent_text(double share) { return fmt::format("{:.2f}%", 100 * share); }

std::string time_text(double nanoseconds) {
  constexpr std::string_view kUnits[] = {"ns", "us", "ms", "s"};
  return scaled_text(nanoseconds, 1000, kUnits);
}

std::string size_text(double bytes) {
  constexpr std::string_view kUnits[] = {"B", "KiB", "MiB", "GiB", "TiB"};
  return scaled_text(bytes, 1024, kUnits);
}

std::string cost_text(const profile::Event& event, profile::Cost cost) {
  return event.unit == "nanoseconds" && cost != 0 ? time_text(static_cast<double>(cost)) : with_commas(cost);
}

std::string short_name(std::string_view function) {
  constexpr std::size_t kLongest = 64;
  return function.size() > kLongest ? printable(debuginfo::shorten_name(function)) : printable(function);
}

std::string site_label(std::string_view label, const Settings& settings) {
  if (label.starts_with("in ")) return "(places below Massif's threshold)";
  const profile::HeapFrame frame = profile::parse_heap_label(label);
  if (frame.function == profile::kUnknownName) return printable(label);
  const std::string name = settings.full_names ? printable(frame.function) : short_name(frame.function);
  if (!frame.file.empty()) return fmt::format("{} ({}:{})", name, printable(frame.file), frame.line);
  return frame.object.empty() ? name : fmt::format("{} (in {})", name, printable(frame.object));
}

}  // namespace mylna::viewer
