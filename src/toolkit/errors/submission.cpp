#include "toolkit/errors/submission.h"

namespace mylna::toolkit {

report::ContextKey context_of(const guest::Thread& thread, const ErrorIdentity& identity) {
  std::array<Address, report::ContextKey::kDepth> pcs{};
  return {identity.kind, identity.detail,
          std::span(pcs).first(tool::collect_stack(thread, thread.regs.rip, pcs)), identity.text};
}

report::Report start_report(const tool::Process& process, const guest::Thread& thread, findings::Kind kind) {
  report::Report report;
  report.kind = kind;
  report.thread = tool::Process::identify(thread);
  report.stack = process.stack_of(thread);
  return report;
}

void submit_error(const tool::Process& process, guest::Thread& thread, const ErrorIdentity& identity,
                  const std::function<void(report::Report&)>& word) {
  const report::ContextKey key = context_of(thread, identity);
  if (process.reporter.count_repeat(key)) return;
  report::Report report = start_report(process, thread, identity.kind);
  word(report);
  process.obey(process.reporter.error(key, report), thread);
}

}  // namespace mylna::toolkit
