#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "debuginfo/elf_image.h"
#include "guest/address_space.h"
#include "guest/modules.h"
#include "tool/helper.h"

namespace mylna::ir {
class Region;
}

namespace mylna::tool {

// A parameter of a system call, as in `write(buf)`.
struct Parameter {
  std::string_view call;
  std::string_view name;
};

struct Syscall {
  std::uint64_t number;
  std::array<std::uint64_t, 6> arguments;
};

// The request's code and its five arguments.
using ClientRequest = std::array<std::uint64_t, 6>;

// The place in a region at which the guest has faulted.
struct Abandoned {
  const void* note = nullptr;  // of the latest ir::Sequence::note
  std::uint64_t held = 0;      // the value of the temporary of ir::Region::hold
};

// What the engine tells a tool. Events come from any thread,
// with its extended state saved.
class Tool : public guest::FrameObserver {
 public:
  // Translation. These run under the translator's lock.
  virtual void instrument(ir::Region& /*region*/) {}
  // Otherwise a block goes on past conditional branches.
  virtual bool ends_block(const x86::Instruction& /*instruction*/, Version /*version*/) const {
    return false;
  }
  virtual void on_code_flushed() {}
  // Translations of an ELF file's text are kept for later runs if the tool gives a key. It must tell apart
  // all that instrument() depends on there, except the code, the options and what invalidates all code.
  virtual std::optional<std::uint64_t> storage_key(Range /*text*/) const { return std::nullopt; }
  // Whether the tool gives %gs a base of its own in each thread.
  virtual bool owns_gs() const { return false; }
  // Otherwise a call may go straight to where a PLT stub leads.
  virtual bool counts_plt_stubs() const { return false; }
  // Whether its code uses ir::tool_word or ticks, which then get a register.
  virtual bool uses_tool_word() const { return false; }
  // Whether its code compares much memory with 0. Without a tool word, that register then holds a 0.
  virtual bool wants_zero_register() const { return false; }
  // Otherwise a loop that writes its way through memory finishes before on_interrupted.
  virtual bool interrupts_sweeps() const { return false; }

  // The dispatcher is about to send the thread to its rip. The tool may stop the world. The extended state
  // need not be saved.
  virtual void on_dispatch(guest::Thread& /*thread*/) {}
  // Any fault in translated code, with the thread's rip and the recorded scratch state put back.
  virtual void on_block_abandoned(guest::Thread& /*thread*/, const Abandoned& /*where*/) {}

  // Threads. `parent` is null for the first one. The event comes from the new thread.
  virtual void on_thread_start(guest::Thread& /*thread*/, guest::Thread* /*parent*/) {}
  virtual void on_thread_exit(guest::Thread& /*thread*/) {}
  // A child that shares the memory, as vfork's does, runs on the thread from the first to the second.
  virtual void on_thread_lent(guest::Thread& /*thread*/) {}
  virtual void on_thread_returned(guest::Thread& /*thread*/) {}
  // After Thread::interrupt(), between two instructions. The tool may stop the world.
  virtual void on_interrupted(guest::Thread& /*thread*/) {}
  // The stack of a new thread, or more room for the main stack: nothing lives there yet. It is empty if
  // its bounds are not known.
  virtual void on_stack_created(Range /*range*/) {}

  // Mappings, under the address space's lock.
  virtual void on_mapped(const guest::Mapping& /*mapping*/) {}
  virtual void on_unmapped(Range /*range*/) {}
  virtual void on_protected(Range /*range*/, int /*protection*/) {}
  // After the whole pages have been mapped or unmapped.
  virtual void on_break_moved(Address /*from*/, Address /*to*/) {}
  // The pages are about to be told of at another place.
  virtual void on_moving(Range /*from*/) {}
  // The contents are now at `to`. Comes after on_mapped for the new place and before on_unmapped for the old.
  virtual void on_moved(Range /*from*/, Address /*to*/) {}
  virtual void on_module_loaded(const guest::Module& /*module*/, const debuginfo::ElfImage& /*image*/) {}
  virtual void on_module_unloaded(const guest::Module& /*module*/) {}

  // What the kernel, or the engine in its place, does with the guest's data.
  virtual void on_register_read(guest::Thread& /*thread*/, Parameter /*by*/, x86::Gpr /*index*/,
                                int /*bytes*/) {}
  virtual void on_memory_read(guest::Thread& /*thread*/, Parameter /*by*/, Range /*range*/) {}
  virtual void on_memory_to_be_written(guest::Thread& /*thread*/, Parameter /*by*/, Range /*range*/) {}
  virtual void on_memory_written(Range /*range*/) {}
  virtual void on_register_written(guest::Thread& /*thread*/, x86::Gpr /*index*/) {}
  virtual void on_kernel_enter(guest::Thread& /*thread*/) {}
  virtual void on_kernel_leave(guest::Thread& /*thread*/) {}

  // A system call: after what it reads has been told, and before what it has written. The tool may stop the
  // world. There is no result, which is minus errno on failure, if the call is restarted or does not return.
  virtual void on_syscall(guest::Thread& /*thread*/, const Syscall& /*call*/) {}
  virtual void on_syscall_result(guest::Thread& /*thread*/, const Syscall& /*call*/, long /*result*/) {}

  // Signals. `frame` is what the engine pushed.
  virtual void on_signal_enter(guest::Thread& /*thread*/, Range /*frame*/) {}
  virtual void on_signal_return(guest::Thread& /*thread*/, Range /*frame*/) {}
  // The thread stands before the instruction at its rip, which has faulted on `address` (if on memory).
  virtual void on_access_fault(guest::Thread& /*thread*/, Address /*address*/, bool /*has_handler*/) {}
  virtual void on_fetch_fault(guest::Thread& /*thread*/) {}
  // A fault on memory of the tool's own, inside the host's signal handler. True to try the access again.
  virtual bool repair_fault(Address /*host_address*/) { return false; }

  // Nothing if the request is not the tool's.
  virtual std::optional<std::uint64_t> on_client_request(guest::Thread& /*thread*/,
                                                         const ClientRequest& /*request*/) {
    return std::nullopt;
  }
  // The answer, or nothing if the command is not the tool's. The world is stopped.
  virtual std::optional<std::string> on_monitor_command(guest::Thread& /*thread*/,
                                                        std::string_view /*command*/) {
    return std::nullopt;
  }
  // For a debugger: the undefined bits of a general or vector register, which `bits` holds as zeroes before.
  virtual void read_register_shadow(guest::Thread& /*thread*/, x86::Register /*reg*/,
                                    std::span<std::uint8_t, 64> /*bits*/) {}

  // The world is stopped for all of these.
  virtual void on_fork_child(guest::Thread& /*thread*/) {}
  virtual void on_exec(guest::Thread& /*thread*/) {}
  virtual void on_program_end(guest::Thread& /*thread*/) {}

  // Whether libc and libstdc++ should free their own memory before the program ends.
  virtual bool wants_libraries_freed() const { return false; }
  // Lines for --stats.
  virtual std::string statistics() const { return {}; }
};

}  // namespace mylna::tool
