#include "debuginfo/remote_symbolizer.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <map>
#include <mutex>
#include <unordered_map>

#include "base/install_paths.h"
#include "debuginfo/channel.h"
#include "debuginfo/hidden_process.h"
#include "debuginfo/protocol.h"
#include "debuginfo/symbol_index.h"

namespace mylna::debuginfo {
namespace {

// Bounds an answer's size and the time for it.
constexpr std::size_t kAddressesPerRequest = 4096;
// Few enough to fit the socket, so that neither side waits for the other.
constexpr int kMaxUnreadAnswers = 32;

}  // namespace

struct RemoteSymbolizer::State {
  struct File {
    std::unique_ptr<SymbolIndex> symbols;  // set once the helper has failed on this file
    std::map<std::pair<Address, Address>, std::vector<Frame>> frames_by_bias_and_pc;
  };

  std::string helper_path;
  protocol::Arguments arguments;
  std::mutex mutex;
  HiddenProcess helper;
  Channel channel;
  int unread_answers = 0;  // to prepare()
  std::unordered_map<std::string, File> files;

  State(std::string path, protocol::Arguments helper_arguments)
      : helper_path(std::move(path)), arguments(std::move(helper_arguments)) {}
  ~State() { stop_helper(); }

  void stop_helper() {
    // Unlike close, this reaches the helper even if a child of the guest holds a copy.
    if (channel.socket) shutdown(channel.socket.get(), SHUT_RDWR);
    channel.socket.reset();
    helper.release();
  }

  bool start_helper() {
    if (channel.socket) return true;
    unread_answers = 0;
    std::vector<std::string> command = arguments.encode();
    command.insert(command.begin(), helper_path);
    return helper.start(std::move(command), channel.socket);
  }

  std::chrono::steady_clock::time_point next_deadline() const {
    return std::chrono::steady_clock::now() + std::chrono::milliseconds(arguments.patience_ms);
  }

  std::optional<std::string> ask_once(const std::string& request, bool& timed_out) {
    if (!start_helper()) return std::nullopt;
    const auto deadline = next_deadline();
    while (unread_answers > 0 && channel.receive(deadline)) --unread_answers;
    auto answer =
        unread_answers == 0 && channel.send(request, deadline) ? channel.receive(deadline) : std::nullopt;
    if (answer) return answer;
    timed_out = std::chrono::steady_clock::now() > deadline;
    if (timed_out) helper.kill();
    stop_helper();
    return std::nullopt;
  }

  std::optional<std::string> ask(const protocol::Request& request) {
    if (files[request.module.path].symbols) return std::nullopt;
    const std::string encoded = protocol::encode_request(request);
    const bool was_running = static_cast<bool>(channel.socket);
    bool timed_out = false;
    auto answer = ask_once(encoded, timed_out);
    // An old helper may have died of something other than this file.
    if (!answer && was_running && !timed_out) answer = ask_once(encoded, timed_out);
    return answer;
  }

  SymbolIndex& fall_back_to_symbols(const Module& module) {
    auto& symbols = files[module.path].symbols;
    if (!symbols) {
      const bool relative = !module.path.starts_with('/') && module.path != kVdsoPath;
      std::vector<ElfImage> images;
      if (auto image =
              open_module_image(relative ? arguments.working_directory + '/' + module.path : module.path)) {
        images.push_back(*image);
      }
      symbols = std::make_unique<SymbolIndex>(std::move(images), arguments.settings.name_plt_stubs);
    }
    return *symbols;
  }

  void resolve_each(const Module& module, std::span<const Address> pcs, const Visitor& visit) {
    std::size_t done = 0;
    while (done < pcs.size()) {
      const auto part = pcs.subspan(done, std::min(kAddressesPerRequest, pcs.size() - done));
      const protocol::Request request{protocol::Request::kFrames, module, {part.begin(), part.end()}};
      const std::size_t visited = protocol::decode_frames(
          ask(request).value_or(""), request,
          [&](std::size_t index, std::span<const Frame> frames) { visit(done + index, frames); });
      done += visited;
      if (visited < part.size()) break;
    }
    if (done == pcs.size()) return;
    SymbolIndex& symbols = fall_back_to_symbols(module);
    for (Frame frame{.object = module.path}; done < pcs.size(); ++done) {
      frame.pc = pcs[done];
      symbols.name_function(module, frame);
      visit(done, {&frame, 1});
    }
  }
};

RemoteSymbolizer::RemoteSymbolizer(const SymbolizerSettings& settings)
    : RemoteSymbolizer(settings, Helper()) {}

RemoteSymbolizer::RemoteSymbolizer(const SymbolizerSettings& settings, const Helper& helper) {
  std::array<char, PATH_MAX> folder{};
  protocol::Arguments arguments{settings, getcwd(folder.data(), folder.size()) ? folder.data() : "/",
                                static_cast<std::uint64_t>(helper.patience.count())};
  arguments.settings.debug_root = settings.effective_debug_root();
  state_ = std::make_unique<State>(helper.path.empty() ? libexec_path("mylna-symbolizer") : helper.path,
                                   arguments);
}

RemoteSymbolizer::~RemoteSymbolizer() = default;

std::vector<Frame> RemoteSymbolizer::resolve(const Module& module, Address pc) {
  const std::lock_guard lock(state_->mutex);
  std::vector<Frame>& cached = state_->files[module.path].frames_by_bias_and_pc[{module.bias, pc}];
  if (cached.empty()) {
    state_->resolve_each(module, {&pc, 1}, [&](std::size_t, std::span<const Frame> frames) {
      cached.assign(frames.begin(), frames.end());
    });
  }
  return cached;
}

void RemoteSymbolizer::resolve_each(const Module& module, std::span<const Address> pcs,
                                    const Visitor& visit) {
  const std::lock_guard lock(state_->mutex);
  state_->resolve_each(module, pcs, visit);
}

std::optional<DataSymbol> RemoteSymbolizer::data_symbol(const Module& module, Address address) {
  const std::lock_guard lock(state_->mutex);
  const auto answer = state_->ask({protocol::Request::kDataSymbol, module, {address}});
  if (answer) return protocol::decode_data_symbol(*answer);
  return state_->fall_back_to_symbols(module).data_symbol(module, address);
}

void RemoteSymbolizer::prepare(const Module& module, Address pc) {
  const std::lock_guard lock(state_->mutex);
  if (!state_->start_helper() || state_->unread_answers == kMaxUnreadAnswers) return;
  const protocol::Request request{protocol::Request::kFrames, module, {pc}};
  if (state_->channel.send(protocol::encode_request(request), state_->next_deadline())) {
    ++state_->unread_answers;
  } else {
    state_->stop_helper();
  }
}

void RemoteSymbolizer::after_fork() {
  state_->channel.socket.reset();
  if (state_->mutex.try_lock()) {
    state_->helper.release();
    state_->mutex.unlock();
    return;
  }
  // A thread that the child does not have was in a lookup: its half-changed state is abandoned.
  const State* abandoned = state_.release();
  state_ = std::make_unique<State>(abandoned->helper_path, abandoned->arguments);
}

}  // namespace mylna::debuginfo
