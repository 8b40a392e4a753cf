#include "syscalls/shapes/buffers.h"

#include <linux/filter.h>
#include <sys/uio.h>

#include <csignal>

#include "syscalls/kernel_abi.h"

namespace mylna::syscalls {

void check_iovecs(const Argument& argument, IovecLabels labels, Address array, std::uint64_t count,
                  Direction direction) {
  if (count > kMaxIovecs) return;  // refused unread
  argument.reads(labels.array, array, count * sizeof(iovec));
  for (std::uint64_t i = 0; i < count; ++i) {
    const auto buffer = argument.load<iovec>(array + i * sizeof(iovec));
    if (!buffer) return;
    const std::string_view name = labels.buffers;
    const Label label = name.ends_with("[]") ? Label(name.substr(0, name.size() - 1), i, "]") : Label(name);
    if (direction == Direction::kToKernel) {
      argument.reads(label, address_of(buffer->iov_base), buffer->iov_len);
    } else {
      argument.will_write(label, address_of(buffer->iov_base), buffer->iov_len);
    }
  }
}

void mark_iovecs(const Argument& argument, Address array, std::uint64_t count, std::uint64_t total) {
  for (std::uint64_t i = 0; i < std::min(count, kMaxIovecs) && total > 0; ++i) {
    const auto buffer = argument.load<iovec>(array + i * sizeof(iovec));
    if (!buffer) return;
    const std::uint64_t size = std::min(total, buffer->iov_len);
    argument.wrote(address_of(buffer->iov_base), size);
    total -= size;
  }
}

constexpr Shape kIovecsIn = {[](const Argument& array) {
  check_iovecs(array, {array.param().name, array.label()}, array.value(), array.count(),
               Direction::kToKernel);
}};

constexpr Shape kIovecsOut = {[](const Argument& array) {
                                check_iovecs(array, {array.param().name, array.label()}, array.value(),
                                             array.count(), Direction::kFromKernel);
                              },
                              [](const Argument& array, std::uint64_t total) {
                                mark_iovecs(array, array.value(), array.count(), total);
                              }};

constexpr Shape kOutWithLength = {
    [](const Argument& buffer) {
      buffer.saved()[0] = std::max(buffer.load<int>(buffer.count()).value_or(0), 0);
      buffer.will_write(buffer.label(), buffer.value(), buffer.saved()[0]);
    },
    [](const Argument& buffer, std::uint64_t /*result*/) {
      const std::uint64_t length = buffer.load<std::uint32_t>(buffer.count()).value_or(0);
      buffer.wrote(buffer.value(), std::min(length, buffer.saved()[0]));
    }};

constexpr Shape kSelfSizedIn = {[](const Argument& record) {
  const std::uint64_t size = record.load<std::uint32_t>(record.value()).value_or(0);
  record.reads(record.label(), record.value(),
               std::clamp<std::uint64_t>(size, sizeof(std::uint32_t), kPageSize));
}};

constexpr Shape kSelfSizedOut = {
    [](const Argument& record) { record.will_write(record.label(), record.value(), record.count()); },
    [](const Argument& record, std::uint64_t /*result*/) {
      const std::uint64_t size = record.load<std::uint32_t>(record.value()).value_or(0);
      record.wrote(record.value(), std::min(size, record.count()));
    }};

constexpr Shape kFdPair = {
    [](const Argument& pair) { pair.will_write(pair.label(), pair.value(), sizeof(IntPair)); },
    [](const Argument& pair, std::uint64_t /*result*/) {
      pair.wrote_fd(pair.value());
      pair.wrote_fd(pair.value() + sizeof(int));
    }};

constexpr Shape kFilterProgram = {[](const Argument& program) {
  const auto label = [&](std::string_view field) { return Label::of_field(program.label(), field); };
  program.reads(label("len"), program.value(), sizeof(sock_fprog::len));
  program.reads(label("filter"), program.value() + offsetof(sock_fprog, filter), sizeof(Address));
  if (const auto header = program.load<sock_fprog>(program.value()))
    program.reads(label("filter"), address_of(header->filter), header->len * sizeof(sock_filter));
}};

constexpr Shape kSizedSigset = {[](const Argument& mask) {
  mask.reads(mask.param().name, mask.value(), sizeof(SizedSigset));
  const auto sized = mask.load<SizedSigset>(mask.value());
  if (sized && sized->set != 0) mask.reads(mask.label(), sized->set, sizeof(KernelSigset));
}};

// The kernel only hands sigev_value back, and most callers set half of that union.
constexpr Shape kSigevent = {[](const Argument& event) {
  const auto field = [&](std::string_view name, std::uint64_t offset) {
    event.reads(event.param().label.empty() ? name : event.label(), event.value() + offset, sizeof(int));
  };
  field("evp.sigev_notify", offsetof(sigevent, sigev_notify));
  const int kind = event.load<int>(event.value() + offsetof(sigevent, sigev_notify)).value_or(SIGEV_NONE);
  if (kind == SIGEV_NONE) return;
  field("evp.sigev_signo", offsetof(sigevent, sigev_signo));
  if ((kind & SIGEV_THREAD_ID) != 0) field("evp.sigev_notify_thread_id", offsetof(sigevent, _sigev_un));
}};

}  // namespace mylna::syscalls
