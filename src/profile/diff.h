#pragma once

#include <vector>

#include "profile/call_graph.h"

namespace mylna::profile {

// One function in two profiles; kNone on the side that lacks it.
struct NodePair {
  NodeId first = kNone;
  NodeId second = kNone;
};

// Pairs the functions of two profiles, for a diff or to set samples beside counts. Every node is in exactly
// one pair. Functions match by name even if the program was built in another folder or under another name.
std::vector<NodePair> match_nodes(const Profile& first, const CallGraph& first_graph, const Profile& second,
                                  const CallGraph& second_graph);

}  // namespace mylna::profile
