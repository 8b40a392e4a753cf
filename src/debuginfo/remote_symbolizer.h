#pragma once

#include <chrono>
#include <memory>

#include "broker/broker.h"
#include "debuginfo/symbolizer.h"

namespace mylna::debuginfo {

// The symbolizer for code that shares a process with the guest. It asks mylna-broker. If that crashes or
// hangs on a module, the module is answered from its ELF symbols from then on.
class RemoteSymbolizer final : public Symbolizer {
 public:
  // Reads the environment and the working directory now; the guest may change them. `patience` is for
  // each reply.
  explicit RemoteSymbolizer(const SymbolizerSettings& settings = {},
                            broker::Broker& broker = broker::the_broker(),
                            std::chrono::milliseconds patience = std::chrono::minutes(1));
  ~RemoteSymbolizer() override;

  // Answers to resolve() are cached; those to batches are not.
  std::vector<Frame> resolve(const Module& module, Address pc) override;
  void resolve_each(const Module& module, std::span<const Address> pcs, const Visitor& visit) override;
  std::optional<DataSymbol> data_symbol(const Module& module, Address address) override;
  std::optional<FunctionVariables> variables_of(const Module& module, Address pc) override;
  std::optional<Place> local_place(const Module& module, Address pc, std::size_t index,
                                   std::uint64_t offset) override;
  std::optional<Place> global_place(const Module& module, Address address) override;
  SourceText source_at(const Module& module, Address pc) override;
  void prepare(const Module& module, Address pc) override;

  void before_vfork() override;
  // Leaves the connection to the parent. Safe even if another thread was inside a lookup at the fork.
  void after_fork() override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mylna::debuginfo
