#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "profile/heap_profile.h"
#include "profile/profile.h"

namespace mylna::profile {

// How the profiled program ended. A file says so in a line of its description, unless the status was 0.
struct Ending {
  int status = 0;
  int signal = 0;

  bool operator==(const Ending&) const = default;
  bool is_normal() const { return *this == Ending(); }
  // A signal that the program brought on itself, and not one that a user ends a server with.
  bool is_crash() const;
  std::string cause() const;  // "signal 6 (SIGABRT)", "exit status 3"
  std::string line() const;   // "Program ended: exit status 3"
};

// The ending that `text` holds the line of.
std::optional<Ending> find_ending(std::string_view text);

// The first abnormal one of the profile's processes.
Ending ending_of(const Profile& profile);
Ending ending_of(const HeapProfile& heap);

}  // namespace mylna::profile
