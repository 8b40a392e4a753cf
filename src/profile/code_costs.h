#pragma once

// Costs by source line and by instruction.

#include <vector>

#include "profile/call_graph.h"

namespace mylna::profile {

struct SiteCall {
  NodeId callee = 0;
  Cost calls = 0;
  Costs inclusive;  // at most the callee's inclusive cost
};

struct SiteJump {
  Position target;
  Cost executed = 0;
  Cost taken = 0;
  bool conditional = false;
};

// A line or an instruction of one function. Every `Costs` has one value for each event.
struct CodeCost {
  NodeId node = 0;
  Position position;  // by line, the address is 0
  Costs self;
  Costs inclusive;  // with its calls; in samples, exactly the cost of the stacks that it is on
  std::vector<SiteCall> calls;
  std::vector<SiteJump> jumps;
};

// Sorted by node, file and line. `wanted`, by NodeId, picks some functions; empty stands for all.
std::vector<CodeCost> costs_by_line(const Profile& profile, const CallGraph& graph,
                                    const std::vector<bool>& wanted = {});

// Each line once, whichever functions share it, and with one of them as its node. Sorted by file and line.
// `wanted` is by FileId.
std::vector<CodeCost> costs_by_file_line(const Profile& profile, const CallGraph& graph,
                                         const std::vector<bool>& wanted);

// Sorted by node and address; empty if the profile has no addresses. In samples, a call's address is as the
// file gives it, which is anywhere within the call instruction.
std::vector<CodeCost> costs_by_instruction(const Profile& profile, const CallGraph& graph,
                                           const std::vector<bool>& wanted = {});

}  // namespace mylna::profile
