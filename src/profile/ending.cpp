#include "profile/ending.h"

#include <fmt/core.h>

#include <charconv>
#include <csignal>
#include <cstring>

#include "profile/line_reader.h"

namespace mylna::profile {
namespace {

constexpr std::string_view kEndingKey = "Program ended: ";

}  // namespace

bool Ending::is_crash() const {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE || signal == SIGABRT ||
         signal == SIGTRAP || signal == SIGSYS || signal == SIGKILL || signal == SIGXCPU || signal == SIGXFSZ;
}

std::string Ending::cause() const {
  if (signal == 0) return fmt::format("exit status {}", status);
  const char* const name = sigabbrev_np(signal);
  return name == nullptr ? fmt::format("signal {}", signal) : fmt::format("signal {} (SIG{})", signal, name);
}

std::string Ending::line() const { return std::string(kEndingKey) + cause(); }

std::optional<Ending> find_ending(std::string_view text) {
  const std::size_t start = text.rfind(kEndingKey);
  if (start == std::string_view::npos) return std::nullopt;
  text.remove_prefix(start + kEndingKey.size());
  Ending ending;
  const bool by_signal = take_prefix(text, "signal ");
  if (!by_signal && !take_prefix(text, "exit status ")) return std::nullopt;
  std::from_chars(text.data(), text.data() + text.size(), by_signal ? ending.signal : ending.status);
  return ending;
}

Ending ending_of(const Profile& profile) {
  for (const std::string& note : profile.notes) {
    if (const auto ending = find_ending(note)) return *ending;
  }
  for (const Part& part : profile.parts) {
    for (const std::string& line : part.descriptions) {
      if (const auto ending = find_ending(line)) return *ending;
    }
  }
  return {};
}

Ending ending_of(const HeapProfile& heap) { return find_ending(heap.description).value_or(Ending()); }

}  // namespace mylna::profile
