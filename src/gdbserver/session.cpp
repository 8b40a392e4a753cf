#include "gdbserver/session.h"

#include <fmt/core.h>

#include "base/raw_syscall.h"
#include "base/text.h"
#include "gdbserver/inspection.h"
#include "gdbserver/monitor.h"
#include "gdbserver/registers.h"
#include "gdbserver/server.h"

namespace mylna::gdbserver {
namespace {

constexpr char kDone[] = "OK", kFailed[] = "E01", kUnsupported[] = "";
constexpr std::uint64_t kEveryThread = ~std::uint64_t{0};

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

Range take_span(std::string_view& text, std::uint64_t longest) {
  const Address start = take_hex(text);
  return Range::sized(start, std::min(take_hex(text), longest));
}

}  // namespace

bool Session::begin(int socket) {
  if (!connection_.open(socket)) return false;
  gdb_waits_ = false;
  passed_signals_ = 0;
  translator_.set_debugging(true);
  attached = true;
  return true;
}

void Session::end() {
  if (!attached.exchange(false)) return;
  connection_.close();
  watchpoints_.clear();
  translator_.set_debugging(false);
  {
    const std::lock_guard lock(orders_mutex_);
    orders_.clear();
    caught_syscalls_.reset();
  }
  release_threads();
}

Orders Session::orders(const Thread& thread) {
  const std::lock_guard lock(orders_mutex_);
  const auto found = orders_.find(thread.tid);
  return found == orders_.end() ? Orders() : found->second;
}

void Session::set_orders(const Thread& thread, const Orders& orders) {
  const std::lock_guard lock(orders_mutex_);
  orders_[thread.tid] = orders;
}

bool Session::catches_syscall(std::uint32_t number) {
  const std::lock_guard lock(orders_mutex_);
  return caught_syscalls_ && (caught_syscalls_->empty() || caught_syscalls_->contains(number));
}

// "0", or "1" and the numbers of the calls.
void Session::catch_syscalls(std::string_view request) {
  const std::lock_guard lock(orders_mutex_);
  caught_syscalls_.reset();
  if (take_hex(request) == 0) return;
  caught_syscalls_.emplace();
  while (!request.empty()) caught_syscalls_->insert(take_hex(request));
}

void Session::release_threads() {
  ++generation_;
  wake_all(generation_);
}

void Session::report(Thread& thread, const Stop& stop) {
  stopper_ = selected_ = &thread;
  // A held thread may answer a knock, but gdb expects to hear from one that it let run.
  for (Thread* other : all_threads()) {
    if (orders(*selected_).motion == Orders::Motion::kHold) selected_ = other;
  }
  stop_reply_ = fmt::format("T{:02x}thread:{:x};{}", to_gdb_signal(stop.signal), selected_->tid, stop.fields);
  stopped_tid_ = selected_->tid;
  stop_info_ = stop.info.value_or(siginfo_t{.si_signo = stop.signal, .si_code = SI_KERNEL});
  if (!std::exchange(gdb_waits_, false)) return;
  // gdb would show a bare SIGTRAP.
  if (stop.is_error && !os::process().options.gdb) {
    const std::string error = os::process().reporter.last_error();
    print(output == Output::kGdb ? error : error.substr(0, error.find('\n') + 1));
  }
  connection_.send(stop_reply_);
}

void Session::print(std::string_view text) {
  constexpr std::size_t kPiece = 1024;
  for (std::size_t start = 0; start < text.size(); start += kPiece)
    connection_.send('O' + to_hex(text.substr(start, kPiece)));
}

bool Session::handle(std::string_view packet) {
  if (take_prefix(packet, "vCont;")) {
    resume(packet);
  } else if (packet == "c") {
    resume("c");
  } else if (packet.starts_with('D')) {
    connection_.send(kDone);
    end();
  } else if (packet == "k" || packet.starts_with("vKill")) {
    if (packet != "k") connection_.send(kDone);
    kill_program("gdb");
  } else {
    connection_.send(answer(packet));
    if (packet == "QStartNoAckMode") connection_.stop_acknowledging();
    return true;
  }
  return false;
}

// Each thread follows the first action that names it, and is held if none does.
void Session::resume(std::string_view actions) {
  for (Thread* thread : all_threads()) {
    Orders next = orders(*thread);
    next.motion = Orders::Motion::kHold;
    for (std::string_view action : split(actions, ';')) {
      if (action.empty()) continue;
      const char letter = action.front();
      action.remove_prefix(1);
      const int signal = from_gdb_signal(static_cast<int>(take_hex(action)));
      const std::uint64_t tid = action.empty() ? kEveryThread : take_hex(action);
      if (tid != kEveryThread && tid != static_cast<std::uint64_t>(thread->tid)) continue;
      next.motion = letter == 's' || letter == 'S' ? Orders::Motion::kStep : Orders::Motion::kRun;
      next.signal = signal;
      break;
    }
    next.step_from = thread->regs.rip;
    next.step_attempts = 0;
    if (watchpoints_.empty()) next.watchpoint.clear();
    set_orders(*thread, next);
  }
  watchpoints_.remember_contents();
  // gdb takes its watchpoints out at every stop, and a change here retires all code.
  translator_.watch_accesses(watchpoints_.empty() ? nullptr : check_watchpoints);
  gdb_waits_ = true;
  release_threads();
}

std::string Session::answer(std::string_view packet) {
  if (packet.empty()) return kUnsupported;
  std::string_view rest = packet.substr(1);
  switch (packet.front()) {
    case '?': return stop_reply_;
    case 'g': {
      std::string values;
      for (std::size_t number = 0; number < register_count(); ++number)
        values += read_register(*selected_, number);
      return values;
    }
    case 'p': {
      const std::size_t number = take_hex(rest);
      return number < register_count() ? read_register(*selected_, number) : kFailed;
    }
    case 'P': return set_register(rest);
    case 'm': {
      const std::string bytes = read_memory(take_span(rest, kMaxPacketBytes / 2));
      return bytes.empty() ? kFailed : to_hex(bytes);
    }
    case 'M': {
      const Range range = take_span(rest, kMaxPacketBytes);
      const auto bytes = from_hex(rest);
      return bytes && bytes->size() == range.size() && write_memory(range.start, *bytes) ? kDone : kFailed;
    }
    case 'H':
      if (Thread* thread = take_prefix(rest, "g") ? find_thread(take_hex(rest)) : nullptr) selected_ = thread;
      return kDone;
    case 'T': return find_thread(take_hex(rest)) != nullptr ? kDone : kFailed;
    case 'Z':
    case 'z': return set_point(rest, packet.front() == 'Z');
    default: return answer_query(packet);
  }
}

std::string Session::answer_query(std::string_view query) {
  if (query.starts_with("qSupported")) {
    return fmt::format(
        "PacketSize={:x};QStartNoAckMode+;QPassSignals+;swbreak+;hwbreak+;vContSupported+;"
        "QCatchSyscalls+;qXfer:siginfo:read+;"
        "qXfer:features:read+;qXfer:auxv:read+;qXfer:exec-file:read+;qXfer:threads:read+;qXfer:libraries-"
        "svr4:read+",
        kMaxPacketBytes);
  }
  if (query == "vCont?") return "vCont;c;C;s;S";
  if (query == "QStartNoAckMode" || query.starts_with("qSymbol")) return kDone;
  if (query.starts_with("qAttached")) return "1";
  if (query == "qC") return fmt::format("QC{:x}", selected_->tid);
  if (take_prefix(query, "qXfer:")) return transfer(query);
  if (take_prefix(query, "qRcmd,")) return run_command(query);
  if (take_prefix(query, "QPassSignals:")) {
    passed_signals_ = 0;
    while (!query.empty()) {
      if (const int signal = from_gdb_signal(static_cast<int>(take_hex(query))))
        passed_signals_ |= os::signal_bit(signal);
    }
    return kDone;
  }
  if (take_prefix(query, "QCatchSyscalls:")) {
    catch_syscalls(query);
    return kDone;
  }
  if (take_prefix(query, "qGetTLSAddr:")) {
    const Thread* thread = find_thread(take_hex(query));
    const std::uint64_t offset = take_hex(query);
    const auto address =
        thread != nullptr ? thread_local_address(*thread, take_hex(query), offset) : std::nullopt;
    return address ? fmt::format("{:x}", *address) : kFailed;
  }
  return kUnsupported;
}

std::string Session::transfer(std::string_view request) {
  std::string document;
  if (request.starts_with("features:read:target.xml:")) {
    document = target_description();
  } else if (request.starts_with("auxv:read:")) {
    const std::vector<Address>& auxv = os::kernel().auxv;
    document.assign(reinterpret_cast<const char*>(auxv.data()), auxv.size() * sizeof(Address));
  } else if (request.starts_with("siginfo:read:")) {
    // Under ptrace, the other threads are stopped by this signal.
    const siginfo_t info = selected_->tid == stopped_tid_ ? stop_info_ : siginfo_t{.si_signo = SIGSTOP};
    document.assign(reinterpret_cast<const char*>(&info), sizeof info);
  } else if (request.starts_with("exec-file:read:")) {
    document = os::kernel().executable;
  } else if (request.starts_with("threads:read:")) {
    document = thread_list_xml();
  } else if (request.starts_with("libraries-svr4:read:")) {
    document = library_list_xml();
  } else {
    return kUnsupported;
  }
  request.remove_prefix(request.rfind(':') + 1);
  const Range wanted = take_span(request, kMaxPacketBytes / 2);
  if (wanted.start >= document.size()) return "l";
  return (wanted.end < document.size() ? 'm' : 'l') + document.substr(wanted.start, wanted.size());
}

std::string Session::set_register(std::string_view request) {
  // The end of a system call would overwrite them.
  const bool in_kernel =
      selected_ != stopper_ && read_memory(Range::sized(selected_->regs.rip - 2, 2)) == "\x0F\x05";
  const std::size_t number = take_hex(request);
  const auto bytes = from_hex(request);
  return !in_kernel && number < register_count() && bytes && write_register(*selected_, number, *bytes)
             ? kDone
             : kFailed;
}

std::string Session::set_point(std::string_view request, bool present) {
  constexpr std::uint64_t kFirstWatchType = 2, kLastWatchType = 4;
  const std::uint64_t type = take_hex(request);
  const Range range = take_span(request, kTiB);
  if (type > kLastWatchType) return kUnsupported;
  if (type < kFirstWatchType) {
    if (present && !os::process().space.find(range.start)) return kFailed;
    translator_.set_breakpoint(range.start, present);
  } else {
    const auto kind = static_cast<Watchpoints::Kind>(type - kFirstWatchType);
    present ? watchpoints_.add(kind, range) : watchpoints_.remove(kind, range);
  }
  return kDone;
}

std::string Session::run_command(std::string_view hex) {
  const auto command = from_hex(hex);
  if (!command) return kFailed;
  print(run_monitor_command(*stopper_, *command).text);
  return kDone;
}

}  // namespace mylna::gdbserver
