#pragma once

#include <linux/io_uring.h>
#include <sys/syscall.h>

#include <vector>

#include "base/range_set.h"
#include "syscalls/syscalls.h"

namespace mylna::syscalls::io_uring {

// A submitted entry. Its effects are those of the system call that does the same job.
class Operation {
 public:
  struct Setting {
    bool check;  // false if the kernel may be done with the entry, and its buffers put to other uses
    bool has_wide_entries;
    // What the operations that must complete before this one will have written.
    const RangeSet& filled;
  };
  Operation(const io_uring_sqe& entry, const Setting& setting, Observer& observer);

  const std::vector<Range>& outputs() const { return outputs_; }

  // Counts all that the operation may write as written. A program can see a completion, and copy its data,
  // with no system call; so this is done for whatever is still in flight when io_uring_enter returns.
  void settle(Observer& observer);
  // Reports descriptors, and unless the operation is settled, exactly what it wrote.
  void complete(std::int32_t result, Observer& observer);

  bool skips_completion() const { return (flags_ & IOSQE_CQE_SKIP_SUCCESS) != 0; }
  // Whether a completion will come that is enough to tell what was written. A message's header may be gone by
  // then.
  bool can_wait_for_completion() const {
    return !skips_completion() && !(call_ && call_->number == __NR_recvmsg);
  }
  bool selects_buffer() const { return (flags_ & IOSQE_BUFFER_SELECT) != 0; }
  bool receives_into_selected_buffer() const { return selects_buffer() && !sends_; }
  // Whether one completion may stand for several selected buffers.
  bool is_bundle() const { return is_bundle_; }
  std::uint16_t buffer_group() const { return buffer_group_; }
  // Whether another operation in flight has had the same user_data.
  bool is_ambiguous() const { return ambiguous_; }
  void set_ambiguous() { ambiguous_ = true; }

 private:
  std::uint8_t flags_;
  std::uint16_t buffer_group_;
  bool uses_slots_;  // its descriptors are indices into the ring's own table
  bool sends_;
  bool is_bundle_;
  std::optional<Call> call_;
  Effects::Saved saved_ = {};
  std::vector<Range> outputs_;
  bool settled_ = false;
  bool ambiguous_ = false;
};

}  // namespace mylna::syscalls::io_uring
