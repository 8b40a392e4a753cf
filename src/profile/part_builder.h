#pragma once

// How a tool turns its counters into a Part, inlined functions included.

#include <map>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "profile/profile.h"

namespace mylna::profile {

// One of the nested functions that an address lies in, and the line that this function is at.
struct SourceFrame {
  std::string_view function;
  std::string_view file;
  std::uint32_t line = 0;
};

// An instruction of one function.
struct Site {
  FunctionId function = 0;  // the innermost one
  Position position;
  std::uint32_t inlining = kNone;
};

//   const FunctionId function = profile.intern_function(object, file, "main");
//   const Site site = builder.site(function, address, frames);
//   builder.add_cost(site, costs);
//   profile.parts.push_back(builder.finish());
class PartBuilder {
 public:
  explicit PartBuilder(Profile& profile) : profile_(profile) {}

  // `address` is the object's own, without the load bias. `frames` is innermost first. The last one stands
  // for `function`, so its name is not used; the others are inlined. It is empty without debug information.
  Site site(FunctionId function, Address address, std::span<const SourceFrame> frames);

  // The first event must be the number of executions, from which inlined functions get their call counts.
  void add_cost(const Site& site, CostSpan costs);
  void add_call(const Site& site, const Site& target, Cost count, CostSpan inclusive);
  void add_jump(const Site& site, const Site& target, Cost executed, Cost taken, bool conditional);

  // Adds the calls to inlined functions. The caller fills in the part's pid, command and so on.
  Part finish();

 private:
  // The copy of a function that one line of its caller inlines.
  struct Inlining {
    std::uint32_t outer = kNone;
    Call call;
    Costs inclusive;
  };
  using InliningKey = std::tuple<std::uint32_t, FunctionId, FileId, std::uint32_t>;

  Profile& profile_;
  Part part_;
  std::vector<Inlining> inlinings_;
  std::map<InliningKey, std::uint32_t> inlining_ids_;
};

}  // namespace mylna::profile
