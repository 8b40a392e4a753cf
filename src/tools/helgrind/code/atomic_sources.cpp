#include "tools/helgrind/code/atomic_sources.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace mylna::helgrind {
namespace {

using Names = std::set<std::string, std::less<>>;

constexpr std::size_t kLargestSource = 16 * kMiB;
constexpr std::size_t kMostIncludes = 200;
// A statement's instructions may be given any of its lines.
constexpr int kLongestStatement = 4;

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

bool has_any_of(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [text](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

// The standard's and the compilers', and by convention those of the kernel, GLib, Concurrency Kit and
// liburcu.
bool is_atomic_operation(std::string_view word) {
  const std::string name = lower_case(word);
  if (has_any_of(name, {"nonatomic", "non_atomic", "not_atomic"})) return false;
  return has_any_of(name, {"atomic", "__sync_", "read_once", "write_once", "access_once", "load_acquire",
                           "store_release", "acquire_load", "release_store", "g_once", "g_define_", "ck_pr_",
                           "rcu_", "_shared_load", "cmm_"});
}

bool is_atomic_store(std::string_view word) {
  const std::string name = lower_case(word);
  return name == "__sync_lock_release" ||
         (is_atomic_operation(word) && has_any_of(name, {"store", "clear", "_set", "write"}));
}

bool is_atomic_type(std::string_view word) {
  if (word == "_Atomic" || word == "atomic") return true;
  if (!word.starts_with("atomic_")) return false;
  word.remove_prefix(word.find('_') + 1);
  if (word.starts_with('u')) word.remove_prefix(1);
  return word.ends_with("_t") || word == "int" || word == "bool" || word == "char" || word == "schar" ||
         word == "short" || word == "long" || word == "llong" || word == "flag";
}

bool has_extension(std::string_view file, std::initializer_list<std::string_view> extensions) {
  return std::ranges::any_of(extensions, [file](std::string_view each) { return file.ends_with(each); });
}

bool is_atomics_library(const debuginfo::Frame& frame) {
  if (frame.file.ends_with(".rs")) return frame.file == "atomic.rs";
  return has_any_of(lower_case(frame.file), {"atomic"}) &&
         !has_extension(frame.file, {".c", ".cc", ".cpp", ".cxx", ".C", ".f90", ".adb"});
}

// Past a comment, a string or a character that starts at `at`; or `at` itself.
std::size_t skip_opaque(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at);
  if (rest.starts_with("//")) return std::min(text.find('\n', at), text.size());
  if (rest.starts_with("/*")) return std::min(text.find("*/", at + 2), text.size() - 2) + 2;
  if (rest[0] != '"' && rest[0] != '\'') return at;
  std::size_t end = at + 1;
  while (end < text.size() && text[end] != rest[0] && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
  return std::min(end < text.size() && text[end] == rest[0] ? end + 1 : end, text.size());
}

}  // namespace

SourceFile::SourceFile(std::string_view text) {
  int line = 1;
  bool is_in_directive = false;
  for (std::size_t at = 0; at < text.size();) {
    const char c = text[at];
    std::size_t end = skip_opaque(text, at);
    if (end != at) {
      if (c == '"' && is_in_directive && !words_.empty() && words_.back().text == "include" && end - at > 2)
        includes_.emplace_back(text.substr(at + 1, end - at - 2));
    } else if (is_word_character(c)) {
      while (end < text.size() && is_word_character(text[end])) ++end;
      const std::size_t next = text.find_first_not_of(" \t\r\n", end);
      words_.push_back({std::string(text.substr(at, end - at)), line,
                        next == std::string_view::npos ? '\0' : text[next], false, is_in_directive});
    } else {
      end = c == '\\' ? std::min(text.find_first_not_of('\r', at + 1), text.size() - 1) + 1 : at + 1;
      const bool ends = is_in_directive ? c == '\n' : c == ';' || c == '{' || c == '}' || c == '#';
      if (ends && !words_.empty()) words_.back().ends_sentence = true;
      is_in_directive = c == '#' || (is_in_directive && c != '\n');
    }
    line += static_cast<int>(std::count(text.begin() + at, text.begin() + end, '\n'));
    at = end;
  }
}

void SourceFile::add_atomic_names(Names& names) const {
  for (std::size_t first = 0, end = 0; first < words_.size(); first = end) {
    while (end < words_.size() && !words_[end++].ends_sentence) {
    }
    const auto sentence = std::span(words_).subspan(first, end - first);
    if (sentence.size() > 2 && sentence[0].is_in_directive && sentence[0].text == "define") {
      const auto is_atomic = [&](const Word& word) {
        return is_atomic_type(word.text) || (word.next == '(' && is_atomic_operation(word.text)) ||
               names.contains(word.text);
      };
      if (std::ranges::any_of(sentence.subspan(2), is_atomic)) names.insert(sentence[1].text);
      continue;
    }
    // What is declared comes straight after its type, or after a comma.
    bool declares = false;
    for (std::size_t index = 0; index < sentence.size(); ++index) {
      const Word& word = sentence[index];
      const bool is_followed_by_name = is_word_character(word.next) || word.next == '*';
      if (word.text == "_Atomic" ||
          (is_followed_by_name && (is_atomic_type(word.text) || names.contains(word.text)))) {
        declares = true;
      } else if (declares && std::string_view(";,=[)").find(word.next) != std::string_view::npos) {
        const bool is_type_argument = word.next == ')' && index + 1 < sentence.size() &&
                                      sentence[0].next == '(' && sentence[0].text == "_Atomic";
        if (is_type_argument || (index > 0 && sentence[index - 1].text == "_Atomic" && word.next == ')'))
          continue;
        if (std::isdigit(static_cast<unsigned char>(word.text[0])) == 0 && word.text != "NULL")
          names.insert(word.text);
        // In a list of parameters, the next has a type of its own.
        const bool has_next_type =
            index + 1 < sentence.size() &&
            (is_word_character(sentence[index + 1].next) || sentence[index + 1].next == '*');
        declares = word.next != ')' && !(word.next == ',' && has_next_type);
      }
    }
  }
}

bool SourceFile::is_omp_atomic(std::size_t index) const {
  return words_[index].text == "atomic" && index > 0 && words_[index - 1].text == "omp";
}

Atomicity SourceFile::atomicity_of(int line, const Names& names) const {
  std::size_t first = std::ranges::lower_bound(words_, line, {}, &Word::line) - words_.begin();
  std::size_t end = std::ranges::upper_bound(words_, line, {}, &Word::line) - words_.begin();
  while (first > 0 && !words_[first - 1].ends_sentence && words_[first - 1].line >= line - kLongestStatement)
    --first;
  while (end > first && end < words_.size() && !words_[end - 1].ends_sentence &&
         words_[end].line <= line + kLongestStatement)
    ++end;
  // A pragma is about the statement after it.
  for (std::size_t index = first; index-- > 0 && words_[index].is_in_directive;) {
    if (is_omp_atomic(index)) return Atomicity::kAtomic;
  }
  Atomicity result = Atomicity::kPlain;
  for (std::size_t index = first; index < end; ++index) {
    const Word& word = words_[index];
    const bool is_called = word.next == '(';
    if (is_called && word.line == line && is_atomic_store(word.text)) return Atomicity::kAtomicStore;
    if ((is_called && is_atomic_operation(word.text)) || is_omp_atomic(index) || word.text == "_Atomic" ||
        word.text.starts_with("memory_order") || word.text.starts_with("__ATOMIC_") ||
        names.contains(word.text))
      result = Atomicity::kAtomic;
  }
  return result;
}

const SourceFile* AtomicSources::file_at(const std::string& path) {
  const auto [file, is_new] = files_.try_emplace(path);
  std::error_code ignored;
  if (is_new && std::filesystem::is_regular_file(path, ignored)) {
    try {
      file->second.emplace(read_text_file(path, "source", kLargestSource));
    } catch (const Error&) {
      // It counts as missing.
    }
  }
  return file->second ? &*file->second : nullptr;
}

// The compiler's search path is not known, so the usual places are tried.
void AtomicSources::collect_names(const std::string& path, std::set<std::string>& visited, Names& names) {
  constexpr int kLevelsUp = 3;
  if (visited.size() >= kMostIncludes || !visited.insert(path).second) return;
  const SourceFile& file = *file_at(path);
  const auto find = [&](const std::string& include) -> std::string {
    std::filesystem::path folder = std::filesystem::path(path).parent_path();
    for (int level = 0; level <= kLevelsUp; ++level, folder = folder.parent_path()) {
      for (const char* below : {"", "include", "src"}) {
        std::string candidate = (folder / below / include).lexically_normal();
        if (file_at(candidate) != nullptr) return candidate;
      }
    }
    return "";
  };
  for (const std::string& include : file.quoted_includes()) {
    if (const std::string found = find(include); !found.empty()) collect_names(found, visited, names);
  }
  file.add_atomic_names(names);
}

Atomicity AtomicSources::atomicity_of(std::span<const debuginfo::Frame> frames) {
  const debuginfo::Frame& innermost = frames.front();
  if (std::ranges::any_of(frames, is_atomics_library)) return Atomicity::kAtomicStore;
  if (innermost.file.empty() || innermost.line == 0 ||
      has_extension(innermost.file, {".S", ".s", ".asm", ".go"}))
    return Atomicity::kUnknown;
  // Rust has no other atomics than its library's.
  if (innermost.file.ends_with(".rs")) return Atomicity::kPlain;
  const std::string path = innermost.path();
  const SourceFile* const file = file_at(path);
  if (file == nullptr) return Atomicity::kUnknown;
  const auto [names, is_new] = names_.try_emplace(path);
  if (std::set<std::string> visited; is_new) collect_names(path, visited, names->second);
  return file->atomicity_of(innermost.line, names->second);
}

}  // namespace mylna::helgrind
