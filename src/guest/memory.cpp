#include "guest/memory.h"

#include <array>

#include "guest/layout.h"

extern "C" {
bool mylna_guarded_copy(void* to, const void* from, std::size_t size);
void mylna_guarded_copy_failed();
}

namespace mylna::guest {

bool copy_in(void* destination, Address source, std::size_t size) {
  return in_guest_space(source, size) && mylna_guarded_copy(destination, pointer_to(source), size);
}

bool copy_out(Address destination, const void* source, std::size_t size) {
  return in_guest_space(destination, size) && mylna_guarded_copy(pointer_to(destination), source, size);
}

Address readable_end(Range range) {
  for (Address next = range.start; next < range.end; next = page_down(next) + kPageSize) {
    if (!read<char>(next)) return next;
  }
  return range.end;
}

std::optional<std::size_t> string_length(Address string) {
  // Aligned pieces never cross into a page that the string does not reach.
  std::array<char, 64> piece{};
  for (Address start = align_down(string, piece.size());; start += piece.size()) {
    if (!copy_in(piece.data(), start, piece.size())) return std::nullopt;
    for (std::size_t next = start < string ? string - start : 0; next < piece.size(); ++next) {
      if (piece[next] == 0) return start + next - string;
    }
  }
}

std::optional<std::string> read_string(Address string) {
  const auto length = string_length(string);
  if (!length) return std::nullopt;
  std::string text(*length, '\0');
  if (!copy_in(text.data(), string, text.size())) return std::nullopt;
  return text;
}

Address copy_failure_exit(Address host_pc) {
  const auto start = reinterpret_cast<Address>(&mylna_guarded_copy);
  const auto failed = reinterpret_cast<Address>(&mylna_guarded_copy_failed);
  return Range{start, failed}.contains(host_pc) ? failed : 0;
}

}  // namespace mylna::guest
