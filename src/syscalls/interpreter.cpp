#include "syscalls/interpreter.h"

#include <cerrno>

#include "syscalls/argument.h"
#include "syscalls/kernel_abi.h"

namespace mylna::syscalls {
namespace {

// No array of structs that the kernel accepts is longer: poll's is bounded by the descriptor limit.
constexpr std::uint64_t kMaxElements = 1 << 20;

std::uint64_t capacity_of(const Argument& argument) {
  return saturated_product(argument.param().extent.unit, argument.count());
}

// Ends after the first unreadable element, so that a wild count makes few reports.
template <class Visit>
void for_each_field(const Argument& argument, Visit visit) {
  const std::uint64_t count = std::min(argument.count(), kMaxElements);
  for (std::uint64_t i = 0; i < count; ++i) {
    const Address element = argument.value() + i * argument.param().extent.unit;
    for (const Field& field : argument.param().fields) visit(field, element + field.offset);
    if (i + 1 < count && !argument.load<char>(element)) return;
  }
}

void check_fields(const Argument& argument) {
  for_each_field(argument, [&](const Field& field, Address address) {
    const std::string_view label = field.label.empty() ? argument.label() : field.label;
    if (field.use == Field::kWritten) {
      argument.will_write(label, address, field.size);
    } else if (field.use == Field::kRead || argument.load<int>(address - field.offset).value_or(-1) >= 0) {
      argument.reads(label, address, field.size);
    }
  });
}

void check_memory(const Argument& argument) {
  const Param& param = argument.param();
  switch (param.role) {
    case Role::kString: argument.reads_string(argument.label(), argument.value()); break;
    case Role::kIn:
    case Role::kInOut: argument.reads(argument.label(), argument.value(), capacity_of(argument)); break;
    case Role::kOut:
      if (!param.fields.empty()) check_fields(argument);
      argument.will_write(argument.label(), argument.value(), capacity_of(argument));
      break;
    case Role::kFields: check_fields(argument); break;
    case Role::kShaped:
      if (param.shape->before != nullptr) param.shape->before(argument);
      break;
    default: break;
  }
}

std::uint64_t filled_size(const Argument& argument, std::int64_t result) {
  const std::uint64_t capacity = capacity_of(argument);
  const Param& param = argument.param();
  if (param.fill == Fill::kIfInterrupted) return result == -EINTR ? capacity : 0;
  if (is_failure(result)) return 0;
  if (param.fill == Fill::kIfPositive) return result > 0 ? capacity : 0;
  // Some calls return the length that they would have needed.
  if (param.fill == Fill::kResult) return std::min(capacity, saturated_product(result, param.extent.unit));
  return capacity;
}

void mark_outputs(const Argument& argument, std::int64_t result) {
  const Param& param = argument.param();
  switch (param.role) {
    case Role::kOut:
    case Role::kInOut: argument.wrote(argument.value(), filled_size(argument, result)); break;
    case Role::kFields:
      // An interrupted poll stores its results too.
      if (is_failure(result) && result != -EINTR) break;
      for_each_field(argument, [&](const Field& field, Address address) {
        if (field.use == Field::kWritten) argument.wrote(address, field.size);
      });
      break;
    case Role::kShaped:
      if (!is_failure(result) && param.shape->after != nullptr) param.shape->after(argument, result);
      if (is_failure(result) && param.shape->after_failure != nullptr)
        param.shape->after_failure(argument, static_cast<int>(-result));
      break;
    case Role::kClosedFd:
      // Linux releases the descriptor even if flushing it fails.
      if (result != -EBADF) argument.observer().closed_fd(static_cast<int>(argument.value()));
      break;
    default: break;
  }
}

bool has_target(const Signature& signature, int index) {
  return signature.is_used(index) && !(signature[index].nullable && signature.value(index) == 0);
}

}  // namespace

void report_inputs(const Call& call, Effects::Saved& saved, Observer& observer) {
  const Row* row = find_row(call.number);
  if (row == nullptr) return;
  const Signature signature(*row, call);
  for (int i = 0; i < signature.size(); ++i) {
    if (signature.is_used(i))
      observer.reads_argument(signature.register_name(), signature[i].name, i, signature[i].bytes);
  }
  for (int i = 0; i < signature.size(); ++i) {
    if (has_target(signature, i)) check_memory(Argument(signature, i, saved, observer));
  }
}

void report_outputs(const Call& call, std::int64_t result, Effects::Saved& saved, Observer& observer) {
  const Row* row = find_row(call.number);
  if (row == nullptr) return;
  const Signature signature(*row, call);
  for (int i = 0; i < signature.size(); ++i) {
    if (has_target(signature, i)) mark_outputs(Argument(signature, i, saved, observer), result);
  }
  if (result >= 0 && signature.opens_fd()) observer.opened_fd(static_cast<int>(result));
}

}  // namespace mylna::syscalls
