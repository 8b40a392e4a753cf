#include "os/files/descriptor_sets.h"

#include <fcntl.h>

#include <bit>

#include "base/private_fd.h"
#include "base/raw_syscall.h"

namespace mylna::os {
namespace {

constexpr int kSmallestTable = 64;
// A power of two. The table never shrinks.
std::atomic<unsigned> table_size = kSmallestTable;
// Every descriptor below this that the program has inherited is accounted for.
std::atomic<int> inherited_below = kSmallestTable;

bool is_open_for_guest(int fd) {
  return !PrivateFd::is_private(fd) && raw_syscall(SYS_fcntl, fd, F_GETFD) >= 0;
}

void look_for_inherited(int count) {
  constexpr int kBeyondAnyTable = 1 << 20;  // fs.nr_open's default
  const int known = inherited_below;
  int fd = std::min(count, kBeyondAnyTable);
  if (fd <= known) return;
  const int end = fd;
  while (--fd >= known && !is_open_for_guest(fd)) {
  }
  if (fd >= known) note_descriptor_number(fd);
  inherited_below = end;
}

}  // namespace

void note_descriptor_number(int fd) {
  for (unsigned size = table_size; fd >= 0 && static_cast<unsigned>(fd) >= size;) {
    if (table_size.compare_exchange_weak(size, std::bit_ceil(fd + 1U))) break;
  }
}

void cut_descriptor_sets(Call& call) {
  if (call.number != SYS_select && call.number != SYS_pselect6) return;
  const auto count = static_cast<int>(call.args[0]);
  if (count <= 0 || static_cast<unsigned>(count) <= table_size) return;
  look_for_inherited(count);
  // A driver may hand out a descriptor unseen, but it takes the lowest free number.
  while (is_open_for_guest(static_cast<int>(table_size)))
    note_descriptor_number(static_cast<int>(table_size));
  call.args[0] = std::min<unsigned>(count, table_size);
}

}  // namespace mylna::os
