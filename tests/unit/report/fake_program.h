#pragma once

#include <map>
#include <string>
#include <vector>

#include "debuginfo/names.h"
#include "report/frames.h"
#include "report/report.h"

namespace mylna::report {

inline constexpr char kApp[] = "/proj/app";
inline constexpr char kLibc[] = "/usr/lib/x86_64-linux-gnu/libc.so.6";
inline constexpr char kIntercepts[] = "/opt/libexec/mylna/mylna-intercepts.so";

struct FakeFrame {
  std::string symbol;
  std::string object = kApp;
  std::string source = "/proj/app.c";  // empty: no line information
  int line = 1;
  std::string inlined_as;  // the plain name, if it is inlined into the next frame
};

inline FakeFrame stand_in(const std::string& symbol) { return {symbol, kIntercepts, "/mylna/heap.c"}; }
inline FakeFrame in_libc(const std::string& symbol) { return {symbol, kLibc, ""}; }
inline FakeFrame inlined(FakeFrame frame, const std::string& plain_name) {
  frame.inlined_as = plain_name;
  return frame;
}

// Makes up stacks, and is the symbolizer for them. Addresses count up from 0x1000 in steps of 0x10.
class FakeProgram : public debuginfo::Symbolizer {
 public:
  Stack stack(const std::vector<FakeFrame>& frames) {
    Stack result;
    for (const FakeFrame& fake : frames) {
      const std::size_t slash = fake.source.rfind('/');
      debuginfo::Frame& frame = frames_[next_pc_].emplace_back();
      frame.pc = next_pc_;
      frame.function_start = next_pc_ - 12;
      frame.object = fake.object;
      frame.function = debuginfo::demangle(fake.symbol);
      frame.linkage_name = fake.symbol;
      frame.plain_name = fake.inlined_as;
      frame.directory = fake.source.substr(0, slash);
      frame.file = fake.source.substr(slash + 1);
      frame.line = fake.source.empty() ? 0 : fake.line;
      frame.inlined = !fake.inlined_as.empty();
      if (frame.inlined) continue;
      result.push_back({next_pc_, std::make_shared<debuginfo::Module>(debuginfo::Module{fake.object})});
      next_pc_ += 0x10;
    }
    return result;
  }

  Frames frames(const std::vector<FakeFrame>& fakes) { return report::resolve(stack(fakes), *this, {}); }
  int lookups() const { return lookups_; }

  void resolve_each(const debuginfo::Module&, std::span<const Address> pcs, const Visitor& visit) override {
    for (std::size_t i = 0; i < pcs.size(); ++i, ++lookups_) visit(i, frames_.at(pcs[i]));
  }
  std::optional<debuginfo::DataSymbol> data_symbol(const debuginfo::Module&, Address) override { return {}; }

 private:
  std::map<Address, std::vector<debuginfo::Frame>> frames_;
  Address next_pc_ = 0x1000;
  int lookups_ = 0;
};

}  // namespace mylna::report
