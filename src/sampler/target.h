#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "sampler/descriptor.h"

namespace mylna::sampler {

// The process to sample: a child of ours, or one that was already running.
class Target {
 public:
  // Forks a child that waits for release() before it executes `command`, and exits if that never comes.
  static Target launch(const std::vector<std::string>& command);
  // Throws Error if there is no such process, or if it is not ours to look into.
  static Target attach(pid_t process);

  pid_t pid() const { return pid_; }
  bool launched() const { return !program_.empty(); }
  bool held() const { return static_cast<bool>(gate_); }
  const std::string& command() const { return command_; }
  const std::string& executable() const { return executable_; }
  // The processes to sample now: this one and its descendants.
  std::vector<pid_t> processes() const;

  void release();
  // Becomes readable when an attached process ends, if the kernel can tell. A child sends SIGCHLD.
  int end_descriptor() const { return pidfd_.get(); }
  bool has_ended();
  // For a tracer, whose waiting takes the status of our child too.
  void set_wait_status(int status) { wait_status_ = status; }
  int wait_status() const { return wait_status_.value_or(0); }
  // Throws Error if the child ended because the program could not be executed.
  void check_started() const;

 private:
  pid_t pid_ = 0;
  std::string program_;
  std::string command_;
  std::string executable_;
  Descriptor gate_;
  Descriptor exec_error_;
  Descriptor pidfd_;
  std::optional<int> wait_status_;
};

}  // namespace mylna::sampler
