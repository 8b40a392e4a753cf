#include "tool/process.h"
#include "options/parser.h"

#include <unistd.h>

#include <vector>

namespace mylna::tool {

std::size_t collect_stack(const guest::Thread& thread, Address pc, std::span<Address> pcs) {
  // A frame just below a later one was left without a return. One far below is on another stack.
  std::size_t count = 0;
  pcs[count++] = pc;
  Address lowest_live = thread.sp();
  const auto frames = thread.calls.frames();
  for (auto frame = frames.rbegin(); frame != frames.rend() && count < pcs.size(); ++frame) {
    if (lowest_live - frame->sp() - 1 < guest::kSameStackDistance) continue;
    pcs[count++] = frame->return_address - 1;
    lowest_live = frame->sp() + 1;
  }
  return count;
}

report::Stack Process::stack_from(const guest::Thread& thread, Address pc) const {
  std::vector<Address> pcs(std::max(reporter.frames_to_record(), 1U));
  pcs.resize(collect_stack(thread, pc, pcs));
  report::Stack stack;
  stack.reserve(pcs.size());
  for (const Address each : pcs) stack.push_back(stack_entry(each));
  return stack;
}

report::Thread Process::identify(const guest::Thread& thread) {
  return {static_cast<unsigned>(thread.number), thread.name};
}

void Process::change_option(std::string_view argument) const {
  options::Options changed = options;
  options::change(changed, argument);
  if (changed.suppression_files != options.suppression_files)
    reporter.add_suppressions(changed.suppression_files.back());
  options::change(options, argument);
}

void Process::obey(report::Verdict verdict, guest::Thread& thread) const {
  if (verdict == report::Verdict::kExit) _exit(reporter.exit_status(1));
  if (verdict == report::Verdict::kDebug && debug) debug(thread);
}

}  // namespace mylna::tool
