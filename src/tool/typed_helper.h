#pragma once

#include <string_view>
#include <type_traits>

#include "guest/world.h"
#include "tool/helper.h"
#include "tool/tool.h"

// A tool's helper is a function, or a member of the tool, whose parameters say what it may do:
//
//   LeafCall or LibraryCall   the thread, and the rights below
//   MyTool&                   the running tool
//   const Data&               what was passed where the call was made
//
// Any other type that has `static T from(Thread&, const Site&)` may be asked for too.
namespace mylna::tool {

// A thread that will go on through the dispatcher. It holds nothing of the code cache, so the helper must not
// look at its data again.
class Redirected {
 public:
  guest::StoppedWorld stop(guest::World& world) const {
    thread_.save_extended_state();
    return {world, thread_};
  }

 private:
  friend class LeafCall;
  explicit Redirected(guest::Thread& thread) : thread_(thread) {}
  guest::Thread& thread_;
};

class LibraryCall;

// Only the general and xmm registers are saved, so no function of the C or C++ library may run.
class LeafCall {
 public:
  static LeafCall from(guest::Thread& thread, const Site& site) { return {thread, site.pc}; }

  LibraryCall with_libraries() const;
  // The rest of the instruction's code, and the instruction, do not run.
  Redirected redirect(Address to) const {
    thread.redirect(to);
    return Redirected(thread);
  }

  guest::Thread& thread;
  const Address pc;

 protected:
  LeafCall(guest::Thread& running, Address at) : thread(running), pc(at) {}
};

// All registers are saved, which takes some hundreds of cycles.
class LibraryCall : public LeafCall {
 public:
  static LibraryCall from(guest::Thread& thread, const Site& site) { return {thread, site.pc}; }

 private:
  friend class LeafCall;
  LibraryCall(guest::Thread& running, Address at) : LeafCall(running, at) { running.save_extended_state(); }
};

inline LibraryCall LeafCall::with_libraries() const { return {thread, pc}; }

// Set by the runtime, before any code is translated.
inline Tool* running_tool = nullptr;

namespace detail {

template <class Parameter>
decltype(auto) argument_for(guest::Thread& thread, const Site& site) {
  using Plain = std::remove_cvref_t<Parameter>;
  if constexpr (std::is_base_of_v<Tool, Plain>) {
    return static_cast<Plain&>(*running_tool);
  } else if constexpr (requires { Plain::from(thread, site); }) {
    return Plain::from(thread, site);
  } else {
    return site.data_as<Plain>();
  }
}

template <class... Parameters>
[[gnu::always_inline]] inline void invoke(void (*function)(Parameters...), guest::Thread& thread,
                                          const Site& site) {
  function(argument_for<Parameters>(thread, site)...);
}
template <class Owner, class... Parameters>
[[gnu::always_inline]] inline void invoke(void (Owner::*member)(Parameters...), guest::Thread& thread,
                                          const Site& site) {
  (static_cast<Owner*>(running_tool)->*member)(argument_for<Parameters>(thread, site)...);
}

template <auto kFunction>
constexpr std::string_view signature() {
  return __PRETTY_FUNCTION__;
}

}  // namespace detail

template <auto kFunction>
void as_helper(guest::Thread& thread, const Site& site) {
  detail::invoke(kFunction, thread, site);
}

struct NamedHelper {
  Helper helper;
  std::string_view signature;  // the compiler's, which holds the function's name
};
template <auto kFunction>
inline constexpr NamedHelper kNamedHelper{as_helper<kFunction>, detail::signature<kFunction>()};

}  // namespace mylna::tool
