#include "profile/heap_sites.h"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <string>
#include <unordered_map>

namespace mylna::profile {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [&](std::string_view start) { return text.starts_with(start); });
}

bool is_any_of(std::string_view text, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), text) != names.end();
}

// "void std::vector<int>::push_back<T>(T&&)" gives "std::vector::push_back".
std::string qualified_name(std::string_view function) {
  // Rust's <alloc::vec::Vec<T> as Clone>::clone
  while (function.starts_with('<') || function.starts_with('&')) function.remove_prefix(1);
  std::string name;
  int depth = 0;
  for (std::size_t i = 0; i < function.size() && !name.ends_with("operator"); ++i) {
    const char c = function[i];
    if (function.substr(i).starts_with("(anonymous namespace)")) return "(anonymous namespace)";
    if (depth == 0 && (c == '(' || c == '>' || function.substr(i).starts_with(" as "))) break;
    if (depth == 0 && c == ' ') {
      name.clear();
    } else if (depth == 0 && c != '<') {
      name += c;
    }
    depth += (c == '<') - (c == '>');
  }
  return name;
}

// Massif's labels give a file's name without its folder, so functions must be known by name as well.
bool is_library_function(std::string_view function) {
  const std::string name = qualified_name(function);
  return starts_with_any(
             name, {"std::",    "__gnu_cxx::", "__cxxabiv1::", "boost::",    "absl::",      "alloc::",
                    "core::",   "hashbrown::", "__rust_",      "__rdl_",     "__rustc",     "__gnat_",
                    "system__", "ada__",       "system.",      "ada.",       "__libc_",     "_IO_",
                    "__GI_",    "_dl_",        "_nl_",         "__vfprintf", "__vasprintf", "__printf_buffer",
                    "__fopen",  "__alloc_dir", "__cxa_",       "g_malloc",   "g_realloc",   "g_strdup",
                    "g_slice_"}) ||
         starts_with_any(function, {"operator new"}) ||
         is_any_of(name.substr(0, name.find('@')),
                   {"malloc",         "calloc",        "realloc",      "reallocarray",   "memalign",
                    "posix_memalign", "aligned_alloc", "strdup",       "strndup",        "wcsdup",
                    "asprintf",       "vasprintf",     "getline",      "getdelim",       "fopen",
                    "fdopen",         "opendir",       "printf",       "fprintf",        "vfprintf",
                    "puts",           "fputs",         "putchar",      "fputc",          "fwrite",
                    "fread",          "fgets",         "qsort",        "qsort_r",        "mmap",
                    "mmap64",         "mremap",        "brk",          "sbrk",           "sysmalloc",
                    "sysmalloc_mmap", "_int_malloc",   "allocate_dtv", "allocate_stack", "pthread_create",
                    "xmalloc",        "xcalloc",       "xrealloc",     "xstrdup"});
}

// Inlined frames carry bare names such as "allocate", so the standard library's headers tell.
bool is_library_file(std::string_view path) {
  const std::string_view name = base_name(path);
  return starts_with_any(path, {"/usr/include/", "/usr/lib/", "/rustc/"}) ||
         path.find("/include/c++/") != std::string_view::npos ||
         (!name.empty() && name.find('.') == std::string_view::npos) || name.ends_with(".tcc") ||
         starts_with_any(name, {"stl_", "shared_ptr", "hashtable", "basic_string.", "rtld-malloc.", "dl-"}) ||
         is_any_of(name, {"new_allocator.h", "allocator.h", "alloc_traits.h", "allocated_ptr.h",
                          "unique_ptr.h", "unordered_map.h", "unordered_set.h", "std_function.h",
                          "std_thread.h", "forward_list.h", "invoke.h", "libioP.h", "genops.c", "fileops.c",
                          "filedoalloc.c", "vfprintf-internal.c", "alloc.rs", "raw_vec.rs"});
}

bool is_frame(const HeapProfile& heap, LabelId label) { return heap.labels[label].starts_with("0x"); }

// Finds the sites of stacks, and gives the frames of one source line one label.
class SiteFinder {
 public:
  explicit SiteFinder(const HeapProfile& heap)
      : heap_(heap), canonical_(heap.labels.size()), is_user_(heap.labels.size()) {
    std::unordered_map<std::string, LabelId> by_text;
    for (LabelId label = 0; label < canonical_.size(); ++label) {
      HeapFrame frame = parse_heap_label(heap.labels[label]);
      is_user_[label] = is_frame(heap, label) && !is_library_frame(frame);
      if (frame.function != kUnknownName) frame.address = 0;
      const bool below_threshold = !is_frame(heap, label) && frame.function.starts_with("in ");
      canonical_[label] = by_text.try_emplace(below_threshold ? "" : heap_label(frame), label).first->second;
    }
  }

  // The index of the site among `frames`: the first of the user's, else the outermost that is known.
  std::size_t site_index(const std::vector<LabelId>& frames) const {
    const auto user =
        std::find_if(frames.begin(), frames.end(), [&](LabelId label) { return is_user_[label]; });
    if (user != frames.end()) return static_cast<std::size_t>(user - frames.begin());
    std::size_t outermost = frames.size() - 1;
    while (outermost > 0 && (!is_frame(heap_, frames[outermost]) || is_nameless(frames[outermost])))
      --outermost;
    return outermost;
  }

  LabelId site_of(const std::vector<LabelId>& frames) const {
    return frames.empty() ? 0 : canonical_[frames[site_index(frames)]];
  }

 private:
  bool is_nameless(LabelId label) const {
    return parse_heap_label(heap_.labels[label]).function == kUnknownName;
  }

  const HeapProfile& heap_;
  std::vector<LabelId> canonical_;
  std::vector<bool> is_user_;
};

// The stacks that a tree stands for, with their bytes as peak_bytes.
std::vector<HeapStack> stacks_of_tree(const std::vector<HeapNode>& tree) {
  std::vector<Cost> own_bytes;
  for (const HeapNode& node : tree) {
    own_bytes.push_back(node.bytes);
    if (node.parent != kNone) own_bytes[node.parent] = std::max<Cost>(own_bytes[node.parent] - node.bytes, 0);
  }
  std::vector<HeapStack> stacks;
  for (std::uint32_t leaf = 0; leaf < tree.size(); ++leaf) {
    if (own_bytes[leaf] == 0) continue;
    HeapStack& stack = stacks.emplace_back();
    stack.figures.peak_bytes = own_bytes[leaf];
    for (std::uint32_t node = leaf; node != 0; node = tree[node].parent)
      stack.frames.push_back(tree[node].label);
    std::reverse(stack.frames.begin(), stack.frames.end());
  }
  return stacks;
}

std::vector<HeapSite> group_by_site(const SiteFinder& finder, const std::vector<HeapStack>& stacks) {
  const auto weight = [](const HeapFigures& figures) {
    return std::pair(figures.peak_bytes, figures.total_bytes);
  };
  std::map<LabelId, std::pair<HeapSite, const HeapStack*>> groups;  // with the largest stack
  for (const HeapStack& stack : stacks) {
    auto& [site, largest] = groups[finder.site_of(stack.frames)];
    site.figures += stack.figures;
    if (largest == nullptr || weight(stack.figures) > weight(largest->figures)) largest = &stack;
  }
  std::vector<HeapSite> sites;
  for (auto& [label, group] : groups) {
    auto& [site, largest] = group;
    site.label = label;
    const std::span<const LabelId> frames = largest->frames;
    if (!frames.empty()) {
      const auto callers = frames.subspan(finder.site_index(largest->frames) + 1);
      site.callers.assign(callers.begin(), callers.end());
    }
    sites.push_back(std::move(site));
  }
  std::stable_sort(sites.begin(), sites.end(), [&](const HeapSite& a, const HeapSite& b) {
    return weight(a.figures) > weight(b.figures);
  });
  return sites;
}

}  // namespace

bool is_library_frame(const HeapFrame& frame) {
  const bool unplaced = frame.function == kUnknownName && frame.object.empty() && frame.file.empty();
  return unplaced || frame.function == "(below main)" || is_library_function(frame.function) ||
         is_library_file(frame.file) ||
         starts_with_any(frame.object, {"/usr/lib/", "/lib/", "/usr/lib64/", "/lib64/"}) ||
         starts_with_any(base_name(frame.object),
                         {"libc.so", "libstdc++.so", "libc++.so", "libgnat", "ld-linux"});
}

std::vector<HeapSite> heap_sites(const HeapProfile& heap) {
  if (!heap.stacks.empty()) return group_by_site(SiteFinder(heap), heap.stacks);
  const HeapSnapshot* peak = heap.detailed_peak();
  if (peak == nullptr) return {};
  return group_by_site(SiteFinder(heap), stacks_of_tree(peak->tree));
}

std::vector<std::vector<SiteBytes>> heap_timeline(const HeapProfile& heap) {
  const SiteFinder finder(heap);
  std::vector<std::vector<SiteBytes>> timeline;
  for (const HeapSnapshot& snapshot : heap.snapshots) {
    std::vector<SiteBytes>& moment = timeline.emplace_back();
    for (const HeapSite& site : group_by_site(finder, stacks_of_tree(snapshot.tree))) {
      moment.push_back({site.label, site.figures.peak_bytes});
    }
  }
  return timeline;
}

}  // namespace mylna::profile
