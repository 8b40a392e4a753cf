#pragma once

#include <optional>

#include "toolkit/strings/string_functions.h"

namespace mylna::toolkit {

// What one call of a string function has done. Any range may be empty.
struct StringEffects {
  std::array<Range, 2> read;
  Range written;
  std::optional<std::uint64_t> copied;  // bytes, for memcpy, strcpy and their kin
  // For memcmp: the offset of the whole word that has the first difference, if both are aligned.
  std::optional<std::uint64_t> unequal_word;
};

class StringObserver {
 public:
  // The thread's rip is in the function. Libraries may be used.
  virtual void on_string_call(guest::Thread& thread, const StringEffects& effects) = 0;

 protected:
  ~StringObserver() = default;
};

// StringFunctions for a tool that wants to know which bytes were touched. The host does the common calls, at
// its own speed, and tells the observer. The others, and any that faults, run as guest code, which the tool
// instruments.
class ObservedStrings {
 public:
  // For the helpers.
  struct Watch {
    const tool::Process& process;
    StringObserver& observer;
  };

  ObservedStrings(tool::Process& process, StringObserver& observer)
      : functions_(process), watch_{process, observer} {}

  // For every module.
  void on_module_loaded(const guest::Module& module, const debuginfo::ElfImage& image);

 private:
  StringFunctions functions_;
  Watch watch_;
};

}  // namespace mylna::toolkit
