#pragma once

#include "tools/helgrind/code/code_map.h"
#include "tools/helgrind/errors.h"
#include "tools/helgrind/memory/history.h"
#include "tools/helgrind/settings.h"

namespace mylna::helgrind {

// The parts of the tool, as they see each other. Locks are taken in the order: the translator's, CodeMap's or
// Deadlocks', a granule's, and then LockOrder's, Clocks' or a Pool's.
struct Detector {
  Detector(tool::Process& owner, toolkit::JoinObserver& joins)
      : process(owner),
        settings(owner.options.of_tool<Settings>()),
        contexts(std::max(owner.options.num_callers, settings.history_frames), Token::kContexts),
        threads(contexts, wrappers, joins) {}

  // The running thread's. It saves the extended state if it needs to.
  toolkit::StackId callers_of(const ThreadState& thread) {
    if (is_threaded) return thread.context();
    if (const auto known = contexts.capture_known(*thread.thread)) return *known;
    thread.thread->save_extended_state();
    return contexts.capture(*thread.thread);
  }

  tool::Process& process;
  const Settings settings;
  // Until the second thread is made, only locks are followed.
  bool is_threaded = false;
  std::atomic<bool> has_main_left = false;  // by pthread_exit
  std::atomic<std::uint64_t> guessed_words = 0;

  toolkit::CallContexts contexts;
  toolkit::FunctionWrappers wrappers{process};
  toolkit::ThreadHistory threads;
  toolkit::Allocator allocator{process, contexts};
  CodeMap code{process};
  Sites sites;
  Clocks clocks;
  History history{clocks};
  SyncObjects objects{clocks};
  Locks locks{*this};
  Deadlocks deadlocks{*this};
  Errors errors{*this};
};

}  // namespace mylna::helgrind
