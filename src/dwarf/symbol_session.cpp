#include "dwarf/symbol_session.h"

#include <unistd.h>

namespace mylna::dwarf {

namespace protocol = debuginfo::protocol;
using debuginfo::ElfImage;

SymbolSession::SymbolSession(const protocol::Greeting& greeting, Debuginfod& debuginfod)
    : patience_seconds_(2 + greeting.patience_ms / 1000),
      debuginfod_(debuginfod),
      symbolizer_(greeting.settings, &debuginfod) {
  // If that fails, only relative paths lead nowhere.
  std::ignore = chdir(greeting.working_directory.c_str());
}

// Damaged debug information can send elfutils round in circles. By then the client has given up.
void SymbolSession::set_watchdog() const { alarm(patience_seconds_); }

bool SymbolSession::serve_request(const broker::Channel& channel) {
  const auto message = channel.receive();
  const auto request = message ? protocol::Request::decode(*message) : std::nullopt;
  if (!request) return false;
  const bool replies = request->kind != protocol::Request::kPrepare;
  if (request->version && !obtain_file(*request, channel)) return !replies;

  auto last_sign_of_life = std::chrono::steady_clock::now();
  debuginfod_.on_progress = [&] {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_sign_of_life < std::chrono::seconds(1)) return;
    last_sign_of_life = now;
    set_watchdog();
    if (!channel.send(std::string(1, protocol::kStillWorking))) _exit(0);
  };
  set_watchdog();
  const std::string answer = protocol::answer(*request, symbolizer_);
  alarm(0);
  debuginfod_.on_progress = nullptr;
  return !replies || channel.send(answer);
}

bool SymbolSession::obtain_file(const protocol::Request& request, const broker::Channel& channel) {
  const std::string& path = request.module.path;
  const debuginfo::FileVersion& version = *request.version;
  const auto known = sources_.find({path, version});
  if (known != sources_.end() &&
      !(known->second.is_mapped && version.was_overwritten(path, *known->second.image))) {
    symbolizer_.select(path, known->second.image);
    return true;
  }
  Source source{ElfImage::open(path), true};
  if (!source.image || source.image->stamp() != version.stamp ||
      source.image->build_id() != version.build_id) {
    if (request.kind == protocol::Request::kPrepare || !channel.send(std::string(1, protocol::kSendFile)))
      return false;
    std::vector<std::uint8_t> bytes;
    for (auto piece = channel.receive(); piece != ""; piece = channel.receive()) {
      if (!piece) return false;
      bytes.reserve(version.stamp.size);
      bytes.insert(bytes.end(), piece->begin(), piece->end());
    }
    source = {ElfImage::from_bytes(std::move(bytes))};
    if (source.image && source.image->build_id() != version.build_id) source.image.reset();
  }
  symbolizer_.select(path, (sources_[{path, version}] = source).image);
  return true;
}

}  // namespace mylna::dwarf
