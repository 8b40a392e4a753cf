#include "tools/memcheck/monitor_commands.h"

#include <fmt/core.h>

#include "base/error.h"
#include "guest/memory.h"
#include "tool/command_words.h"
#include "tools/memcheck/addresses.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/client_requests.h"
#include "tools/memcheck/leaks/leak_commands.h"
#include "tools/memcheck/leaks/leak_report.h"
#include "tools/memcheck/shadow/addressability.h"
#include "tools/memcheck/shadow/origins.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {
namespace {

using guest::Thread;
using tool::CommandWords;

constexpr std::string_view kMonitorHelp = R"(
memcheck monitor commands:
  xb <addr> [<len>]        : undefined bits and values; __ is unaddressable
  get_vbits <addr> [<len>] : undefined bits alone
  make_memory noaccess|undefined|defined|Definedifaddressable <addr> [<len>]
  check_memory addressable|defined <addr> [<len>]
  leak_check [full*|summary|xtleak] [kinds <set>|reachable|possibleleak*|definiteleak]
             [heuristics <set>] [increased*|changed|new|any] [unlimited*|limited <records>]
  block_list <record>[..<record>] [unlimited*|limited <blocks>]
  who_points_at <addr> [<len>]
  xtmemory [<file>]        : the live heap by call stack, as a Callgrind file
)";

std::string show_bits(Thread& thread, Range range, bool with_values) {
  if (range.size() > kMiB) throw Error(fmt::format("at most {} bytes can be shown", kMiB));
  const std::uint64_t per_line = with_values ? 8 : 32;
  std::string text;
  std::uint64_t unaddressable = 0;
  for (std::uint64_t line = 0; line < range.size(); line += per_line) {
    std::string values = fmt::format("0x{:X}:", range.start + line);
    for (std::uint64_t offset = line; offset < std::min(line + per_line, range.size()); ++offset) {
      const Address address = range.start + offset;
      const bool accessible = first_inaccessible(thread, Range::sized(address, 1), PROT_READ) != address;
      unaddressable += accessible ? 0 : 1;
      text += with_values                         ? (offset == line ? "\t\t  " : "\t  ")
              : offset != line && offset % 4 == 0 ? " "
                                                  : "";
      text += accessible ? fmt::format("{:02x}", shadow::bits_at(address)) : "__";
      values +=
          accessible ? fmt::format("\t0x{:02x}", guest::read<std::uint8_t>(address).value_or(0)) : "\t0x??";
    }
    text += with_values ? '\n' + values + '\n' : "\n";
  }
  if (unaddressable == 0) return text;
  return text + fmt::format("Address 0x{:X} len {} has {} bytes unaddressable\n", range.start, range.size(),
                            unaddressable);
}

std::string note_lines(const report::Note& note) {
  return fmt::format(" {}\n{}{}", note.text, checker().process.reporter.format_stack(note.stack),
                     note.stack.empty() ? "" : "\n");
}

std::string check_memory_command(Thread& thread, CommandWords& words) {
  const std::string_view property = words.take_one_of({"addressable", "defined"});
  const Range range = words.take_range();
  const std::string subject = fmt::format("Address 0x{:X} len {}", range.start, range.size());
  const Address unaddressable = first_inaccessible(thread, range, PROT_READ);
  const Address undefined = property == "defined" ? first_not_defined(thread, range) : unaddressable;
  std::string text;
  if (unaddressable < range.end)
    text = fmt::format("{} not addressable:\nbad address 0x{:X}\n", subject, unaddressable);
  if (undefined < unaddressable) {
    text += fmt::format("{} not defined:\nUninitialised value at 0x{:X}\n", subject, undefined);
    std::vector<report::Note> notes;
    if (checker().options.track_origins) origins::describe(origins::load(thread, undefined), notes);
    for (const report::Note& note : notes) text += note_lines(note);
  }
  if (text.empty()) text = fmt::format("{} {}\n", subject, property);
  return text + address_description(thread, range.start);
}

void make_memory_command(Thread& thread, CommandWords& words) {
  const std::string_view state =
      words.take_one_of({"noaccess", "undefined", "defined", "Definedifaddressable"});
  make_memory(thread, words.take_range(),
              state == "noaccess"    ? Marking::kNoAccess
              : state == "undefined" ? Marking::kUndefined
              : state == "defined"   ? Marking::kDefined
                                     : Marking::kDefinedIfAddressable);
}

}  // namespace

std::string address_description(Thread& thread, Address address) {
  std::string text;
  for (const report::Note& note : describe_address(thread, address)) text += note_lines(note);
  return text;
}

std::optional<std::string> answer_monitor_command(Thread& thread, std::string_view command) {
  CommandWords words(command);
  const std::string_view name =
      words.take_if({"help", "v.info", "xb", "get_vbits", "make_memory", "check_memory", "leak_check",
                     "block_list", "who_points_at", "xtmemory"});
  if (name == "help") return std::string(kMonitorHelp);
  if (name == "v.info" && words.take() == "location")
    return address_description(thread, words.take_number("address"));
  if (name == "xb" || name == "get_vbits") return show_bits(thread, words.take_range(), name == "xb");
  if (name == "check_memory") return check_memory_command(thread, words);
  if (name == "leak_check") return leak_check_command(thread, words);
  if (name == "block_list") return block_list_command(words);
  if (name == "who_points_at") return who_points_at_command(thread, words.take_range());
  if (name == "xtmemory")
    return write_memory_tree(options::FilePattern::parse(words.empty() ? "xtmemory.kcg.%p.%n" : words.take(),
                                                         options::Environment()));
  if (name != "make_memory") return std::nullopt;
  make_memory_command(thread, words);
  return "";
}

}  // namespace mylna::memcheck
