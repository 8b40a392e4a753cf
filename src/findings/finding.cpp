#include "findings/finding.h"

#include <fmt/core.h>

namespace mylna::findings {

void Finding::read_headline(std::string_view name, std::string text) {
  kind = kind_named(name);
  if (kind == Kind::kOther) other_kind = name;
  while (text.ends_with('\n')) text.pop_back();
  facts = extract(row_of(kind).headline, text);
  wording = std::move(text);
  if (leak_kind_of(kind)) leak.emplace();
}

const Frame* Finding::origin() const {
  const Frames* last = &stack;
  for (const Note& note : notes) {
    const bool tells = note.role == Role::kHistory || note.role == Role::kOtherThread;
    if (tells && !note.stack.empty()) last = &note.stack;
  }
  return last->empty() ? nullptr : &(*last)[first_user_index(*last)];
}

std::string locks_held(const std::vector<Address>& locks) {
  std::string text = fmt::format("Locks held: {}, at address{}", locks.size(), locks.size() == 1 ? "" : "es");
  for (const Address lock : locks) text += fmt::format(" 0x{:X}", lock);
  return text;
}

Finding Death::as_finding() const {
  Finding finding{{.kind = Kind::kFatalSignal,
                   .facts = {.fault = fmt::format("{} ({})", number, name)},
                   .thread = thread,
                   .stack = stack}};
  finding.count = 1;
  if (!event.empty()) finding.notes.push_back({event});
  return finding;
}

}  // namespace mylna::findings
