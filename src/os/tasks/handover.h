#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "os/kernel.h"

// How a run goes on through an exec.
namespace mylna::os {

// Whether mylna can be started from where the guest has gone.
bool can_hand_over();

// While it lives, an exec of mylna with `environment` passes on the broker, the run's status and the guest's
// seccomp filters and limits on memory.
class Handover {
 public:
  explicit Handover(std::vector<std::string>& environment);
  ~Handover();
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;

  // For a file that only a descriptor leads to, which the exec may close. Returns the new runtime's path to
  // it.
  std::string pass_program(const std::string& link, std::vector<std::string>& environment);

 private:
  std::array<int, 2> descriptors_;
  int program_ = -1;
};

// For the new runtime. The guest does not see these variables.
bool is_handover_variable(std::string_view variable);
void take_over(std::string_view variable, options::Options& options);
// Once it has been loaded.
void close_handed_program();

// Says that `path` will not be checked, where that may come as a surprise.
void announce_native_exec(const std::string& path, bool was_to_be_followed);
// Makes the call, and returns if it fails. Once the run has failed, the first process stays behind to say so
// in its exit status, and the program runs as its child.
long execute_natively(Thread& thread, const Call& call);

}  // namespace mylna::os
