#include "syscalls/shapes/message.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include "syscalls/shapes/buffers.h"
#include "syscalls/shapes/socket_address.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

constexpr int kScmPidfd = 4;

// Calls visit(header, address of the data, size of the data) for each well-formed control message.
template <class Visit>
void for_each_control_message(const Argument& argument, const msghdr& message, Visit visit) {
  const Range buffer = saturated_range(address_of(message.msg_control), message.msg_controllen);
  for (Address at = buffer.start; buffer.contains(at) && buffer.end - at >= sizeof(cmsghdr);) {
    cmsghdr header = {};
    if (!argument.observer().copy_in(&header, at, sizeof header)) return;
    if (header.cmsg_len < sizeof(cmsghdr) || header.cmsg_len > buffer.end - at) return;
    visit(header, at + sizeof(cmsghdr), header.cmsg_len - sizeof(cmsghdr));
    at += CMSG_ALIGN(header.cmsg_len);
  }
}

// The padding behind each message is not read.
void check_control_messages(const Argument& argument, std::string_view label, const msghdr& message) {
  if (message.msg_controllen < sizeof(cmsghdr)) return;
  argument.reads(label, address_of(message.msg_control), sizeof(cmsghdr));
  for_each_control_message(argument, message, [&](const cmsghdr& header, Address data, std::uint64_t size) {
    const Address start = data - sizeof(cmsghdr);
    if (start != address_of(message.msg_control)) argument.reads(label, start, sizeof(cmsghdr));
    if (header.cmsg_level == IPPROTO_IP && header.cmsg_type == IP_PKTINFO) {
      size = std::min(size, offsetof(in_pktinfo, ipi_addr));  // that field is for receiving
    }
    argument.reads(label, data, size);
  });
}

std::optional<msghdr> check_message(const Argument& argument, std::string_view label, Address address,
                                    Direction direction) {
  const auto field = [&](std::uint64_t offset, std::uint64_t size) {
    argument.reads(label, address + offset, size);
  };
  field(MYLNA_MEMBER(msghdr, msg_name));
  const auto message = argument.load<msghdr>(address);
  if (!message) return std::nullopt;
  const Address name = address_of(message->msg_name);
  const Address control = address_of(message->msg_control);
  if (name != 0) field(MYLNA_MEMBER(msghdr, msg_namelen));
  field(MYLNA_MEMBER(msghdr, msg_iovlen));
  if (message->msg_iovlen != 0) field(offsetof(msghdr, msg_iov), sizeof(Address));
  field(MYLNA_MEMBER(msghdr, msg_controllen));
  if (message->msg_controllen != 0) field(MYLNA_MEMBER(msghdr, msg_control));

  check_iovecs(argument, {Label(label, ".msg_iov"), Label(label, ".msg_iov[]")}, address_of(message->msg_iov),
               message->msg_iovlen, direction);
  if (direction == Direction::kToKernel) {
    if (name != 0) check_socket_address(argument, Label(label, ".msg_name"), name, message->msg_namelen);
    check_control_messages(argument, Label(label, ".msg_control"), *message);
  } else {
    argument.will_write(label, address + offsetof(msghdr, msg_flags), sizeof(int));
    if (name != 0) argument.will_write(Label(label, ".msg_name"), name, message->msg_namelen);
    if (control != 0) argument.will_write(Label(label, ".msg_control"), control, message->msg_controllen);
  }
  return message;
}

// The kernel stores an address's full length even if it cut the address, so the capacity is kept. For an
// array of messages it is the largest.
void check_received_message(const Argument& argument, std::string_view label, Address address) {
  const auto message = check_message(argument, label, address, Direction::kFromKernel);
  if (message && message->msg_name != nullptr) {
    argument.saved()[0] = std::max<std::uint64_t>(argument.saved()[0], message->msg_namelen);
  }
}

void mark_received_message(const Argument& argument, Address address, std::uint64_t size) {
  const auto message = argument.load<msghdr>(address);
  if (!message) return;
  argument.wrote(address + offsetof(msghdr, msg_flags), sizeof message->msg_flags);
  argument.wrote(address + offsetof(msghdr, msg_controllen), sizeof message->msg_controllen);
  if (message->msg_name != nullptr) {
    argument.wrote(address_of(message->msg_name),
                   std::min<std::uint64_t>(message->msg_namelen, argument.saved()[0]));
  }
  mark_iovecs(argument, address_of(message->msg_iov), message->msg_iovlen, size);
  if (message->msg_control == nullptr) return;
  argument.wrote(address_of(message->msg_control), message->msg_controllen);
  for_each_control_message(argument, *message,
                           [&](const cmsghdr& header, Address data, std::uint64_t length) {
                             if (header.cmsg_level != SOL_SOCKET) return;
                             if (header.cmsg_type != SCM_RIGHTS && header.cmsg_type != kScmPidfd) return;
                             for (std::uint64_t i = 0; i < length / sizeof(int); ++i) {
                               const int fd = argument.load<int>(data + i * sizeof(int)).value_or(-1);
                               if (fd >= 0) argument.observer().opened_fd(fd);
                             }
                           });
}

// Calls visit(index, address of the msghdr, address of its msg_len).
template <class Visit>
void for_each_message(const Argument& array, std::uint64_t count, Visit visit) {
  for (std::uint64_t i = 0; i < std::min(count, kMaxIovecs); ++i) {
    const Address element = array.value() + i * sizeof(mmsghdr);
    visit(i, element, element + offsetof(mmsghdr, msg_len));
    if (!array.load<char>(element)) return;
  }
}

void check_sent_messages(const Argument& array) {
  for_each_message(array, array.count(), [&](std::uint64_t i, Address message, Address length) {
    check_message(array.within("sendmsg"), Label("mmsg[", i, "].msg_hdr"), message, Direction::kToKernel);
    array.will_write(Label("mmsg[", i, "].msg_len"), length, sizeof(unsigned));
  });
}

void mark_sent_messages(const Argument& array, std::uint64_t count) {
  for_each_message(array, count, [&](std::uint64_t /*i*/, Address /*message*/, Address length) {
    array.wrote(length, sizeof(unsigned));
  });
}

void check_received_messages(const Argument& array) {
  for_each_message(array, array.count(), [&](std::uint64_t i, Address message, Address length) {
    check_received_message(array.within("recvmsg"), Label("mmsg[", i, "].msg_hdr"), message);
    array.will_write(Label("mmsg[", i, "].msg_len"), length, sizeof(unsigned));
  });
}

void mark_received_messages(const Argument& array, std::uint64_t count) {
  for_each_message(array, count, [&](std::uint64_t /*i*/, Address message, Address length) {
    array.wrote(length, sizeof(unsigned));
    mark_received_message(array, message, array.load<unsigned>(length).value_or(0));
  });
}

}  // namespace

constexpr Shape kMessageIn = {
    [](const Argument& message) { check_message(message, "msg", message.value(), Direction::kToKernel); }};

constexpr Shape kMessageOut = {
    [](const Argument& message) { check_received_message(message, "msg", message.value()); },
    [](const Argument& message, std::uint64_t size) {
      mark_received_message(message, message.value(), size);
    }};

constexpr Shape kMessagesIn = {check_sent_messages, mark_sent_messages};
constexpr Shape kMessagesOut = {check_received_messages, mark_received_messages};

}  // namespace mylna::syscalls
