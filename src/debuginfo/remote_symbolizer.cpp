#include "debuginfo/remote_symbolizer.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <map>
#include <mutex>

#include "broker/channel.h"
#include "debuginfo/protocol.h"
#include "debuginfo/symbol_index.h"

namespace mylna::debuginfo {
namespace {

// Bounds an answer's size and the time for it.
constexpr std::size_t kAddressesPerRequest = 4096;
constexpr std::size_t kBytesPerPiece = 1 * kMiB;

protocol::Request request_for(protocol::Request::Kind kind, const Module& module,
                              std::span<const Address> addresses) {
  protocol::Request request{kind, module, {addresses.begin(), addresses.end()}};
  if (module.file != nullptr) request.version = module.file->version();
  return request;
}

bool send_contents(const broker::Channel& channel, const Module& module) {
  const auto image = module.image();
  std::string_view rest;
  if (image) rest = {reinterpret_cast<const char*>(image->bytes().data()), image->bytes().size()};
  for (; !rest.empty(); rest.remove_prefix(std::min(rest.size(), kBytesPerPiece))) {
    if (!channel.send(rest.substr(0, kBytesPerPiece))) return false;
  }
  return channel.send("");
}

}  // namespace

struct RemoteSymbolizer::State {
  struct File {
    std::unique_ptr<SymbolIndex> symbols;  // set once the broker has failed on this file
    std::map<std::pair<Address, Address>, std::vector<Frame>> frames_by_bias_and_pc;
    bool variables_have_failed = false;
  };

  broker::Broker& broker;
  protocol::Greeting greeting;
  std::mutex mutex;
  PrivateFd connection;
  const broker::Channel channel{connection};
  std::map<std::pair<const MappedFile*, std::string>, File> files;

  State(broker::Broker& its_broker, protocol::Greeting its_greeting)
      : broker(its_broker), greeting(std::move(its_greeting)) {}
  ~State() { disconnect(); }

  File& file_of(const Module& module) {
    return files[{module.file, module.file != nullptr ? "" : module.path}];
  }

  void disconnect() {
    // Unlike close, this reaches the broker even if a child of the guest holds a copy.
    if (connection) shutdown(connection.get(), SHUT_RDWR);
    connection.reset();
  }

  bool connect() {
    if (connection) return true;
    if (!broker.connect(broker::Service::kSymbols, greeting.encode(), connection)) return false;
    channel.set_patience(std::chrono::milliseconds(greeting.patience_ms));
    return true;
  }

  std::optional<std::string> ask_once(const protocol::Request& request, bool& timed_out) {
    if (!connect()) return std::nullopt;
    for (bool sent = channel.send(request.encode()); sent;) {
      const auto reply = channel.receive();
      if (!reply) break;
      if (reply->starts_with(protocol::kAnswer)) return reply->substr(1);
      if (reply->starts_with(protocol::kSendFile)) sent = send_contents(channel, request.module);
    }
    timed_out = errno == EAGAIN;
    disconnect();
    return std::nullopt;
  }

  std::optional<std::string> ask(const protocol::Request& request) {
    if (file_of(request.module).symbols) return std::nullopt;
    const bool was_connected = static_cast<bool>(connection);
    bool timed_out = false;
    auto answer = ask_once(request, timed_out);
    // An old connection may have broken over something other than this file.
    if (!answer && was_connected && !timed_out) answer = ask_once(request, timed_out);
    return answer;
  }

  // Empty if there is no answer. A file that the broker has failed on is not asked about again.
  std::string ask_about(protocol::Request::Kind kind, const Module& module,
                        std::initializer_list<Address> details) {
    const std::lock_guard lock(mutex);
    bool& has_failed = file_of(module).variables_have_failed;
    const auto answer = has_failed ? std::nullopt : ask(request_for(kind, module, details));
    has_failed = !answer;
    return answer.value_or("");
  }

  SymbolIndex& fall_back_to_symbols(const Module& module) {
    auto& symbols = file_of(module).symbols;
    const auto image = module.image();
    // An index of a file that has been overwritten since would be read from the new one.
    if (!symbols || !image) {
      symbols = std::make_unique<SymbolIndex>(image ? std::vector{*image} : std::vector<ElfImage>(),
                                              greeting.settings.name_plt_stubs);
    }
    return *symbols;
  }

  void resolve_each(const Module& module, std::span<const Address> pcs, const Visitor& visit) {
    std::size_t done = 0;
    while (done < pcs.size()) {
      const auto part = pcs.subspan(done, std::min(kAddressesPerRequest, pcs.size() - done));
      const protocol::Request request = request_for(protocol::Request::kFrames, module, part);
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

RemoteSymbolizer::RemoteSymbolizer(const SymbolizerSettings& settings, broker::Broker& broker,
                                   std::chrono::milliseconds patience) {
  std::array<char, PATH_MAX> folder{};
  protocol::Greeting greeting{settings, getcwd(folder.data(), folder.size()) ? folder.data() : "/",
                              static_cast<std::uint64_t>(patience.count())};
  greeting.settings.debug_root = settings.effective_debug_root();
  state_ = std::make_unique<State>(broker, greeting);
}

RemoteSymbolizer::~RemoteSymbolizer() = default;

std::vector<Frame> RemoteSymbolizer::resolve(const Module& module, Address pc) {
  const std::lock_guard lock(state_->mutex);
  std::vector<Frame>& cached = state_->file_of(module).frames_by_bias_and_pc[{module.bias, pc}];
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
  const auto answer = state_->ask(request_for(protocol::Request::kDataSymbol, module, {&address, 1}));
  if (answer) return protocol::decode_data_symbol(*answer);
  return state_->fall_back_to_symbols(module).data_symbol(module, address);
}

std::optional<FunctionVariables> RemoteSymbolizer::variables_of(const Module& module, Address pc) {
  return protocol::decode_variables(state_->ask_about(protocol::Request::kVariables, module, {pc}));
}

std::optional<Place> RemoteSymbolizer::local_place(const Module& module, Address pc, std::size_t index,
                                                   std::uint64_t offset) {
  return protocol::decode_place(
      state_->ask_about(protocol::Request::kLocalPlace, module, {pc, index, offset}));
}

std::optional<Place> RemoteSymbolizer::global_place(const Module& module, Address address) {
  return protocol::decode_place(state_->ask_about(protocol::Request::kGlobalPlace, module, {address}));
}

SourceText RemoteSymbolizer::source_at(const Module& module, Address pc) {
  return protocol::decode_source(state_->ask_about(protocol::Request::kSource, module, {pc}));
}

void RemoteSymbolizer::prepare(const Module& module, Address pc) {
  const std::lock_guard lock(state_->mutex);
  if (!state_->connect()) return;
  if (!state_->channel.send(request_for(protocol::Request::kPrepare, module, {&pc, 1}).encode()))
    state_->disconnect();
}

// A connection that the child made would be missing from the parent's descriptors.
void RemoteSymbolizer::before_vfork() {
  const std::lock_guard lock(state_->mutex);
  state_->connect();
}

void RemoteSymbolizer::after_fork() {
  state_->connection.reset();
  if (state_->mutex.try_lock()) return state_->mutex.unlock();
  // A thread that the child does not have was in a lookup: its half-changed state is abandoned.
  const State* abandoned = state_.release();
  state_ = std::make_unique<State>(abandoned->broker, abandoned->greeting);
}

}  // namespace mylna::debuginfo
