#pragma once

#include <poll.h>

#include <chrono>
#include <string>
#include <vector>

namespace mylna::sampler {

using Clock = std::chrono::steady_clock;
using Nanoseconds = std::chrono::nanoseconds;

// A way of taking samples into a Recording. It starts when it is made, and all of its life belongs to
// one thread.
class Source {
 public:
  virtual ~Source() = default;

  // collect() is due when one of these is readable, at SIGCHLD, and at the time that it returns.
  virtual std::vector<pollfd> descriptors() const { return {}; }
  virtual Clock::time_point collect() = 0;
  virtual void stop() = 0;

  // Whether the program's stacks have proved too deep for this method.
  virtual bool cuts_many_stacks() const { return false; }
  virtual Nanoseconds period() const = 0;
  virtual std::string method() const = 0;
  // What the reader of the profile should know, in whole sentences. Valid after stop().
  virtual std::vector<std::string> remarks() const { return {}; }
};

}  // namespace mylna::sampler
