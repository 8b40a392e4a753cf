#include "debuginfo/user_code.h"

#include <algorithm>
#include <initializer_list>
#include <string>

namespace mylna::debuginfo {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::any_of(starts.begin(), starts.end(),
                     [&](std::string_view start) { return text.starts_with(start); });
}

bool is_any_of(std::string_view text, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), text) != names.end();
}

// "void std::vector<int>::push_back<T>(T&&)" gives "std::vector::push_back".
std::string path_of_function(std::string_view function) {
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
bool is_library_function(std::string_view function, std::string_view file) {
  const std::string name = path_of_function(function);
  // In C++ these are names like any other. Its functions show their parameters, and Rust's do not.
  const bool is_rust = file.empty() ? function.find('(') == std::string_view::npos : file.ends_with(".rs");
  if (is_rust && starts_with_any(name, {"alloc::", "core::", "hashbrown::"})) return true;
  return starts_with_any(name, {"__cxxabiv1::", "boost::",    "absl::",      "__rust_",         "__rdl_",
                                "__rustc",      "__gnat_",    "system__",    "ada__",           "system.",
                                "ada.",         "__libc_",    "_IO_",        "__GI_",           "_dl_",
                                "_nl_",         "__vfprintf", "__vasprintf", "__printf_buffer", "__fopen",
                                "__alloc_dir",  "__cxa_",     "g_malloc",    "g_realloc",       "g_strdup",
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
bool is_library_file(std::string_view name) {
  return (!name.empty() && name.find('.') == std::string_view::npos) || name.ends_with(".tcc") ||
         starts_with_any(name, {"stl_", "shared_ptr", "hashtable", "basic_string.", "rtld-malloc.", "dl-",
                                "vg_replace_"}) ||
         is_any_of(name, {"new_allocator.h", "allocator.h", "alloc_traits.h", "allocated_ptr.h",
                          "unique_ptr.h", "unordered_map.h", "unordered_set.h", "std_function.h",
                          "std_thread.h", "forward_list.h", "invoke.h", "libioP.h", "genops.c", "fileops.c",
                          "filedoalloc.c", "vfprintf-internal.c", "alloc.rs", "raw_vec.rs"});
}

bool is_library_folder(std::string_view path) {
  const auto contains = [path](std::string_view part) { return path.find(part) != std::string_view::npos; };
  return starts_with_any(path, {"/usr/include/", "/usr/lib/", "/usr/bin/../", "/rustc/", "/rust/deps/"}) ||
         contains("/include/c++/") || contains("/adainclude") || contains("/.cargo/registry/") ||
         contains("/rustlib/src/");
}

bool is_library_object(std::string_view path) {
  return starts_with_any(path, {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "[vdso]", "[kernel]"}) ||
         starts_with_any(path.substr(path.rfind('/') + 1), {"libc.so", "libstdc++.so", "libc++.so", "libgnat",
                                                            "ld-linux", "mylna-intercepts.so", "vgpreload_"});
}

}  // namespace

bool is_library_code(std::string_view function, std::string_view source, std::string_view object) {
  const bool unplaced = function.empty() && source.empty() && object.empty();
  if (unplaced || function == "(below main)" || is_library_object(object) || is_library_folder(source) ||
      starts_with_any(path_of_function(function), {"std::", "__gnu_cxx::"})) {
    return true;
  }
  return !source.starts_with('/') &&
         (is_library_function(function, source) || is_library_file(source.substr(source.rfind('/') + 1)));
}

}  // namespace mylna::debuginfo
