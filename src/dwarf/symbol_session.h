#pragma once

#include <map>
#include <string>

#include "broker/channel.h"
#include "debuginfo/protocol.h"
#include "dwarf/dwarf_symbolizer.h"

namespace mylna::dwarf {

// What mylna-broker does for one RemoteSymbolizer.
class SymbolSession {
 public:
  SymbolSession(const debuginfo::protocol::Greeting& greeting, Debuginfod& debuginfod);

  // False when the connection is over.
  bool serve_request(const broker::Channel& channel);

 private:
  struct Source {
    std::optional<debuginfo::ElfImage> image;
    bool is_mapped = false;
  };

  // Gives the symbolizer the very file that the client mapped. False if the request cannot be served.
  bool obtain_file(const debuginfo::protocol::Request& request, const broker::Channel& channel);
  void set_watchdog() const;

  unsigned patience_seconds_;
  Debuginfod& debuginfod_;
  DwarfSymbolizer symbolizer_;
  std::map<std::pair<std::string, debuginfo::FileVersion>, Source> sources_;
};

}  // namespace mylna::dwarf
