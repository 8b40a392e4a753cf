#include "runtime/runtime.h"

#include <asm/prctl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include "base/cycle_clock.h"
#include "base/error.h"
#include "base/raw_syscall.h"
#include "debuginfo/remote_symbolizer.h"
#include "gdbserver/server.h"
#include "guest/borrowing.h"
#include "guest/layout.h"
#include "ir/passes/passes.h"
#include "os/files/descriptor_checks.h"
#include "os/loader/loader.h"
#include "os/signals/signals.h"
#include "os/tasks/clone.h"
#include "os/tasks/heartbeat.h"
#include "os/tasks/termination.h"
#include "report/output_file.h"
#include "runtime/dispatcher.h"
#include "runtime/emulation.h"
#include "runtime/wrappers.h"
#include "tool/typed_helper.h"

namespace mylna::runtime {
namespace {

void report_internal_failure(std::string_view what) {
  const tool::Process& process = os::process();
  process.log.print(fmt::format("mylna: internal failure, not a fault of your program: {}", what));
  if (const guest::Thread* thread = guest::Thread::current()) {
    process.log.print(
        fmt::format("Thread {} of the program was last seen at {:#x}", thread->number, thread->regs.rip));
    process.log.print(process.reporter.format_stack(process.stack_of(*thread)));
  }
  gdbserver::on_internal_failure();
  process.reporter.finish();
}

// A name with %n is known only when its turn comes.
void secure_tree(const options::Options& options) {
  if (options.xtree_memory != options::XtreeMemory::kNone && !options.xtree_memory_file.is_numbered())
    report::secure_output(options.xtree_memory_file.expand(getpid()), "the tree");
}

std::string statistics(const translate::Translator& translator) {
  const std::string of_tool = os::tool().statistics();
  return fmt::format("elapsed: {:.3f} s\n{}{}{}", seconds_since_start(), translator.statistics(),
                     of_tool.empty() ? "" : "\n", of_tool);
}

}  // namespace

void run(options::Options& options, const tool::Registration& tool, const os::Program& program,
         std::span<const char* const> environment) {
  if (!x86::host_supports(cpu_level(options)))
    throw Error("--cpu asks for features that this processor lacks");
  // Every thread would get an arena of its own, and the break must not move below where it is presented.
  mallopt(M_ARENA_MAX, 2);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);

  // None of this is ever destroyed: the process ends from inside, and the first thread's stack outlives it.
  report::Log log(options);
  debuginfo::RemoteSymbolizer symbolizer(
      {.extra_debuginfo_path = options.extra_debuginfo_path, .inlined_frames = options.read_inline_info});
  report::Reporter reporter(options, tool.info, log, symbolizer);
  tool::Process process{options, log, reporter, symbolizer};
  os::kernel().process = &process;
  if (options.chaos_seed != 0) guest::chaos::enable(options.chaos_seed);
  raw_syscall(SYS_arch_prctl, ARCH_SET_GS, guest::kShadowOffset + guest::kSegmentBias);

  translate::Translator translator(process, dispatch, run_special_instruction);
  attach_dispatcher(translator);
  process.translations = &translator;
  watch_module_symbols(translator);
  os::start_descriptor_checks();
  process.load_support_object = os::load_support_object;
  process.collect_kernel_writes = os::collect_completions;
  const std::unique_ptr<tool::Tool> instance = tool.make(process);
  process.tool = tool::running_tool = instance.get();
  secure_tree(options);
  guest::tick_register_is_zero = !instance->uses_tool_word() && instance->wants_zero_register() &&
                                 ir::is_enabled(ir::kZeroRegister, options.disabled_passes);
  guest::borrows_tick_register = instance->uses_tool_word() || guest::tick_register_is_zero;
  translator.load_stored(program.executable);
  guest::CallStack::configure(translator.trampolines().unknown_return, *instance);
  os::kernel().run_thread = translator.trampolines().enter;

  guest::Thread& thread = guest::Thread::create(os::call_stack_bytes(guest::kMainStackZone.size()));
  process.world.add(thread);
  os::use_host_signal_stack({reserve_memory(os::kHostSignalStackBytes), os::kHostSignalStackBytes});
  os::take_over_signals();
  os::reserve_addresses(program);
  instance->on_thread_start(thread, nullptr);
  os::load_program(thread, program, environment, cpu_level(options));
  translator.set_return_instruction(os::kernel().return_instruction);
  os::kernel().statistics = [&translator] { return statistics(translator); };

  reporter.start();
  set_failure_reporter(report_internal_failure);
  os::start_heartbeat();
  gdbserver::start(thread, translator, environment);
  translator.trampolines().enter();
  __builtin_unreachable();
}

}  // namespace mylna::runtime
