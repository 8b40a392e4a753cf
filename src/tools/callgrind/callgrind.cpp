#include <fmt/core.h>

#include "base/text.h"
#include "guest/memory.h"
#include "tool/registry.h"
#include "tools/callgrind/dumper.h"
#include "tools/callgrind/instrumenter.h"
#include "tools/callgrind/status.h"
#include "tools/callgrind/summary.h"

namespace mylna::callgrind {
namespace {

using guest::Thread;
using StackChange = Recorder::StackChange;

// The codes of callgrind.h and cachegrind.h.
enum ClientCode : std::uint64_t {
  kDumpStats = 0x43540000,
  kZeroStats,
  kToggleCollect,
  kDumpStatsAt,
  kStartInstrumentation,
  kStopInstrumentation,
  kStartCachegrind = 0x43470000,
  kStopCachegrind,
};

constexpr std::string_view kMonitorHelp = R"(callgrind monitor commands:
  dump [<hint>]                          write the costs so far and set them to zero
  zero                                   set the costs to zero
  status [stacks] [costs[=<event>,...]]  show the state of each thread
  instrumentation [on|off]               show or switch whether anything is counted
)";

class Callgrind final : public Shared {
 public:
  explicit Callgrind(tool::Process& its_process) : Shared(its_process) {}

  bool owns_gs() const override { return true; }
  bool counts_plt_stubs() const override { return true; }
  bool uses_tool_word() const override { return settings_.call_graph || settings_.traced; }
  bool ends_block(const x86::Instruction& instruction, tool::Version /*version*/) const override {
    return settings_.instrumenting && instrumenter_.ends_function(instruction);
  }
  void instrument(ir::Region& region) override {
    if (settings_.instrumenting) instrumenter_.instrument(region);
  }
  void on_block_abandoned(Thread& thread, const tool::Abandoned& where) override {
    instrumenter_.abandon(thread, where);
  }

  void on_thread_start(Thread& thread, Thread* /*parent*/) override {
    const std::lock_guard lock(recorders_mutex_);
    auto& recorder = recorders_[thread.number];
    if (!recorder) recorder = std::make_unique<Recorder>(shared_);
    recorder->attach(thread);
  }
  void on_thread_exit(Thread& thread) override { Recorder::of(thread).detach(); }
  void on_thread_lent(Thread& thread) override {
    if (follows_calls()) Recorder::of(thread).before_loan();
  }
  void on_thread_returned(Thread& thread) override { Recorder::of(thread).after_loan(); }

  void on_module_loaded(const guest::Module& module, const debuginfo::ElfImage& image) override {
    shared_.code.add_module(module, image);
  }
  void on_module_unloaded(const guest::Module& module) override {
    shared_.code.remove_module(module);
    const std::lock_guard lock(recorders_mutex_);
    for (const auto& [number, recorder] : recorders_) recorder->forget_routes(module.range);
  }

  void before_frames_change(Thread& thread) override { Recorder::of(thread).gather_inline_calls(); }
  void on_frames_left(Thread& thread, std::span<guest::Frame> frames) override {
    if (follows_calls()) Recorder::of(thread).note(StackChange::kLeft, frames);
  }
  void on_frames_parked(Thread& thread, std::span<guest::Frame> frames) override {
    if (follows_calls()) Recorder::of(thread).note(StackChange::kParked, frames);
  }
  void on_frames_resumed(Thread& thread, std::span<guest::Frame> frames) override {
    if (follows_calls()) Recorder::of(thread).note(StackChange::kResumed, frames);
  }
  void on_signal_enter(Thread& thread, Range frame) override {
    if (settings_.instrumenting) Recorder::of(thread).enter_signal(frame.start + sizeof(Address));
  }

  void on_dispatch(Thread& thread) override {
    Recorder& recorder = Recorder::of(thread);
    if (follows_calls()) recorder.arrive();
    if (recorder.requests.empty()) return;
    thread.save_extended_state();
    const guest::StoppedWorld stopped(process_.world, thread);
    for (const Request& request : std::exchange(recorder.requests, {}))
      request.kind == Request::Kind::kDump ? dump(request.trigger) : Dumper::zero(recorders_);
  }

  void on_kernel_enter(Thread& thread) override {
    Recorder::of(thread).gather_inline_calls();
    if (times_system_calls()) Recorder::of(thread).start_system_call();
  }
  void on_kernel_leave(Thread& thread) override {
    if (times_system_calls()) Recorder::of(thread).finish_system_call();
  }

  std::optional<std::uint64_t> on_client_request(Thread& thread, const tool::ClientRequest& request) override;
  std::optional<std::string> on_monitor_command(Thread& thread, std::string_view command) override;

  void on_fork_child(Thread& thread) override {
    for (const auto& [number, recorder] : recorders_) {
      if (recorder->thread() != nullptr && recorder->thread() != &thread) recorder->detach();
    }
    dumper_.start_over_after_fork();
    is_forked_ = true;
  }
  // A child that only starts another program has nothing to show but its parent's past.
  void on_exec(Thread& /*thread*/) override {
    if (!is_forked_) dumper_.dump(recorders_, "Exec", true);
  }
  void on_program_end(Thread& /*thread*/) override {
    dumper_.dump(recorders_, "Program termination", true);
    process_.log.info(summary_text(settings_, dumper_.dumped()));
    if (!is_forked_) warn_of_unmatched_names();
  }

 private:
  bool follows_calls() const { return settings_.call_graph && settings_.instrumenting; }
  bool times_system_calls() const {
    return settings_.instrumenting && settings_.options.collect_systime != options::SystemTime::kNo;
  }
  void dump(const std::string& trigger) { dumper_.dump(recorders_, trigger, false); }
  void set_instrumenting(Thread& thread, bool on);
  void toggle_collection(Thread& thread);
  void warn_of_unmatched_names() const;

  tool::Process& process_ = process;
  Shared& shared_ = *this;
  Settings& settings_ = shared_.settings;
  mutable Instrumenter instrumenter_{shared_};
  Dumper dumper_{shared_};
  std::mutex recorders_mutex_;  // not needed with the world stopped
  Recorders recorders_;
  bool is_forked_ = false;
};

void Callgrind::warn_of_unmatched_names() const {
  const options::CallgrindOptions& options = settings_.options;
  for (const auto& [option, patterns] : {std::pair{"--toggle-collect", &options.toggle_collect},
                                         {"--dump-before", &options.dump_before},
                                         {"--dump-after", &options.dump_after},
                                         {"--zero-before", &options.zero_before}}) {
    for (const std::string& pattern : *patterns) {
      if (shared_.code.has_run_match(pattern)) continue;
      process_.log.print(
          fmt::format("Warning: {}={} matched no function that ran. An inlined function cannot match, and a "
                      "C++ name needs its parameters or a *.",
                      option, printable(pattern)));
    }
  }
}

void Callgrind::set_instrumenting(Thread& thread, bool on) {
  const guest::StoppedWorld stopped(process_.world, thread);
  if (settings_.instrumenting == on) return;
  for (const auto& [number, recorder] : recorders_) {
    recorder->close_all();
    if (on && settings_.call_graph) recorder->clear_caches();
  }
  shared_.parked.clear();
  settings_.instrumenting = on;
  process_.translations->flush(thread);
}

void Callgrind::toggle_collection(Thread& thread) {
  // Inline code cannot stop counting.
  if (settings_.inline_calls) {
    const guest::StoppedWorld stopped(process_.world, thread);
    settings_.inline_calls = false;
    process_.translations->flush(thread);
  }
  Recorder::of(thread).toggle_collection();
}

std::optional<std::uint64_t> Callgrind::on_client_request(Thread& thread,
                                                          const tool::ClientRequest& request) {
  if (!settings_.call_graph) {
    if (request[0] != kStartCachegrind && request[0] != kStopCachegrind) return std::nullopt;
    set_instrumenting(thread, request[0] == kStartCachegrind);
    return 0;
  }
  std::vector<Request>& requests = Recorder::of(thread).requests;
  switch (request[0]) {
    case kDumpStats: requests.push_back({Request::Kind::kDump, "Client Request"}); break;
    case kDumpStatsAt:
      requests.push_back(
          {Request::Kind::kDump, "Client Request: " + guest::read_string(request[1]).value_or("")});
      break;
    case kZeroStats: requests.push_back({Request::Kind::kZero}); break;
    case kToggleCollect: toggle_collection(thread); break;
    case kStartInstrumentation:
    case kStopInstrumentation: set_instrumenting(thread, request[0] == kStartInstrumentation); break;
    default: return std::nullopt;
  }
  return 0;
}

std::optional<std::string> Callgrind::on_monitor_command(Thread& thread, std::string_view command) {
  if (!settings_.call_graph) return std::nullopt;
  command = trim(command);
  const std::string_view word = command.substr(0, command.find(' '));
  const std::string_view rest = trim(command.substr(word.size()));
  const auto is = [&](std::string_view name) { return !word.empty() && name.starts_with(word); };
  if (is("help")) return std::string(kMonitorHelp);
  if (is("status")) return status_text(shared_, recorders_, dumper_, rest);
  if (is("dump")) {
    dump(rest.empty() ? "dump" : fmt::format("dump {}", rest));
  } else if (is("zero")) {
    Dumper::zero(recorders_);
  } else if (!is("instrumentation")) {
    return std::nullopt;
  } else if (rest == "on" || rest == "off") {
    set_instrumenting(thread, rest == "on");
  } else {
    if (!rest.empty()) return "instrumentation takes 'on' or 'off'\n";
    return fmt::format("instrumentation: {}\n", settings_.instrumenting ? "on" : "off");
  }
  return "";
}

}  // namespace

void register_tool() {
  tool::add({{"callgrind", "Callgrind, a call-graph generating cache profiler"}, tool::make<Callgrind>});
  tool::add({{"cachegrind", "Cachegrind, a high-precision tracing profiler"}, tool::make<Callgrind>});
}

}  // namespace mylna::callgrind
