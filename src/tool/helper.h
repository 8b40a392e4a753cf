#pragma once

#include <cstdint>

#include "base/image_pointer.h"
#include "guest/thread.h"

namespace mylna::tool {

struct Site;

// Runtime code that translated code calls; tools write theirs as typed_helper.h says. It finds the guest's
// registers in the thread, with rip at the site, and may change them. It must call
// thread.save_extended_state() before it uses a library. It may park the thread or stop the world only once
// it has redirected the thread, and must not look at its site after that: another thread may have emptied the
// code cache. --chaos checks this.
using Helper = void (*)(guest::Thread&, const Site&);

struct Site {
  ImagePointer<std::remove_pointer_t<Helper>> helper;
  Address pc;
  std::uint8_t* resume;
  const void* data;

  template <class T>
  const T& data_as() const {
    return *static_cast<const T*>(data);
  }
};

// Takes the place of the function at some address. The helper runs at a function's boundary, where
// the ABI leaves flags and vector registers dead: it may use libraries at once. When it returns, so does the
// function. Before it stops the world it calls Translations::return_through_dispatcher.
struct Interception {
  Helper helper = nullptr;  // null: always decline
  std::uint64_t data = 0;
  Address fallback = 0;  // the guest code for calls that the helper declines; 0 for the function itself
};

// The data of an interception's site.
struct InterceptedCall {
  std::uint64_t data;
  std::uint8_t* declined;
};

inline void decline(guest::Thread& thread, const Site& site) {
  thread.resume = site.data_as<InterceptedCall>().declined;
}

// A tool may translate the same guest code in two ways. Returns, indirect branches and the dispatcher enter
// kMain.
enum class Version : std::uint8_t { kMain, kSecond, kUnintercepted };

}  // namespace mylna::tool
