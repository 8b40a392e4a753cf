#include "profile/diff.h"

#include <fmt/core.h>

#include <string>
#include <unordered_map>

namespace mylna::profile {
namespace {

// From the strictest to the loosest.
enum class Likeness { kPaths, kBaseNames, kFileName, kObjectName, kName, kStem };

// Tools differ on symbol versions (memcpy@@GLIBC_2.14), parameter lists and the compiler's clones (f.isra.0).
std::string_view name_stem(std::string_view name) {
  for (const char* mark : {"@", " [clone ", ".isra.", ".constprop.", ".part.", ".lto_priv.", ".llvm."}) {
    name = name.substr(0, name.find(mark, 1));
  }
  const std::size_t close = name.rfind(')');
  int depth = 0;
  for (std::size_t i = close; i != std::string_view::npos && i > 0; --i) {
    depth += (name[i] == ')') - (name[i] == '(');
    if (depth == 0) return name.substr(0, i);
  }
  return name;
}

std::string likeness_key(const Profile& profile, const Node& node, Likeness likeness) {
  std::string_view object = profile.objects[node.object];
  std::string_view file = profile.files[node.file];
  if (likeness != Likeness::kPaths) {
    object = likeness == Likeness::kFileName || likeness >= Likeness::kName ? "" : base_name(object);
    file = likeness >= Likeness::kObjectName ? "" : base_name(file);
  }
  const bool nameless = node.name == kUnknownName;
  if (nameless) object = base_name(profile.objects[node.object]);
  return fmt::format("{}\n{}\n{}\n{}", likeness == Likeness::kStem ? name_stem(node.name) : node.name, object,
                     file, node.inlined);
}

}  // namespace

std::vector<NodePair> match_nodes(const Profile& first, const CallGraph& first_graph, const Profile& second,
                                  const CallGraph& second_graph) {
  std::vector<NodeId> partner(first_graph.nodes.size(), kNone);
  std::vector<bool> taken(second_graph.nodes.size());
  constexpr NodeId kSeveral = kNone - 1;
  for (const Likeness likeness : {Likeness::kPaths, Likeness::kBaseNames, Likeness::kFileName,
                                  Likeness::kObjectName, Likeness::kName, Likeness::kStem}) {
    // A key pairs two functions only if each is the only one on its side.
    std::unordered_map<std::string, NodePair> candidates;
    const auto note = [](NodeId& slot, NodeId id) { slot = slot == kNone ? id : kSeveral; };
    for (NodeId id = 0; id < partner.size(); ++id) {
      if (partner[id] == kNone)
        note(candidates[likeness_key(first, first_graph.nodes[id], likeness)].first, id);
    }
    for (NodeId id = 0; id < taken.size(); ++id) {
      if (!taken[id]) note(candidates[likeness_key(second, second_graph.nodes[id], likeness)].second, id);
    }
    for (const auto& [key, pair] : candidates) {
      if (pair.first >= kSeveral || pair.second >= kSeveral) continue;
      partner[pair.first] = pair.second;
      taken[pair.second] = true;
    }
  }

  std::vector<NodePair> pairs;
  for (NodeId id = 0; id < partner.size(); ++id) pairs.push_back({id, partner[id]});
  for (NodeId id = 0; id < taken.size(); ++id) {
    if (!taken[id]) pairs.push_back({kNone, id});
  }
  return pairs;
}

}  // namespace mylna::profile
