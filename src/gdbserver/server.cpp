#include "gdbserver/server.h"

#include "gdbserver/control.h"
#include "os/tasks/termination.h"

namespace mylna::gdbserver {
namespace {

Server* server;

}  // namespace

void check_watchpoints(Thread& thread, const tool::Site& site) {
  thread.save_extended_state();
  const Watchpoints& watchpoints = server->session.watchpoints();
  const auto fields = site.pc == os::kernel().return_instruction
                          ? watchpoints.changed()
                          : watchpoints.touched_by(thread, site.data_as<x86::Instruction>());
  if (!fields) return;
  Orders orders = server->session.orders(thread);
  orders.watchpoint = *fields;
  server->session.set_orders(thread, orders);
  thread.interrupt();
}

void start(Thread& thread, translate::Translator& translator, std::span<const char* const> environment) {
  os::debugger = server = new Server(translator, environment);
  os::process().debug = [](Thread& stopped) { server->stop_at_error(stopped); };
  os::add_exit_hook([](Thread& last, int status, int signal) { server->stop_at_exit(last, status, signal); });
  server->listen();
  server->stop_at_start(thread);
}

bool steer(Thread& thread) { return server->steer(thread); }

void handle_syscall(Thread& thread, Address next_pc) { server->handle_syscall(thread, next_pc); }

void on_internal_failure() {
  Thread* thread = Thread::current();
  if (server != nullptr && thread != nullptr &&
      os::process().options.vgdb_stop_at.has(options::StopEvent::kInternalFailure))
    server->stop_and_wait(*thread, "on an internal failure", {SIGABRT});
}

std::string translation_statistics() { return server->translator.statistics(); }

void before_kill() {
  server->session.connection().close();
  server->gdb.wait();
}

}  // namespace mylna::gdbserver
