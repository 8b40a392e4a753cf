#pragma once

#include <chrono>
#include <memory>

#include "debuginfo/symbolizer.h"

namespace mylna::debuginfo {

// The symbolizer for code that shares a process with the guest. It asks mylna-symbolizer, which is
// started at the first lookup and which the guest cannot notice. If that program crashes or hangs on
// a module, that module is answered from its ELF symbols from then on.
class RemoteSymbolizer final : public Symbolizer {
 public:
  struct Helper {
    std::string path;                           // if empty: mylna-symbolizer in libexec
    std::chrono::milliseconds patience{60000};  // for each answer
  };

  // Reads the environment, the working directory and the helper's path now; the guest may change them.
  explicit RemoteSymbolizer(const SymbolizerSettings& settings = {});
  RemoteSymbolizer(const SymbolizerSettings& settings, const Helper& helper);
  ~RemoteSymbolizer() override;

  // Answers to resolve() are cached; those to batches are not.
  std::vector<Frame> resolve(const Module& module, Address pc) override;
  void resolve_each(const Module& module, std::span<const Address> pcs, const Visitor& visit) override;
  std::optional<DataSymbol> data_symbol(const Module& module, Address address) override;
  void prepare(const Module& module, Address pc) override;

  // Leaves the helper to the parent. Safe even if another thread was inside a lookup at the fork.
  void after_fork() override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mylna::debuginfo
