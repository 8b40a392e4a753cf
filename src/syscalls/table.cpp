#include "syscalls/table.h"

#include <fcntl.h>

#include <algorithm>

namespace mylna::syscalls {
namespace {

constexpr const std::span<const Row>* kFamilies[] = {
    &kAsyncIoRows, &kAttributeRows, &kDescriptorRows, &kFutexRows,      &kIdentityRows,
    &kIoctlRows,   &kIpcRows,       &kMemoryRows,     &kMountRows,      &kPathRows,
    &kPollRows,    &kPrctlRows,     &kProcessRows,    &kSchedulingRows, &kSecurityRows,
    &kSignalRows,  &kSocketRows,    &kSystemRows,     &kTimeRows,       &kTracingRows};

// The numbers from here on belong to the x32 ABI.
constexpr std::size_t kNumberLimit = 512;

std::array<const Row*, kNumberLimit> index_rows() {
  std::array<const Row*, kNumberLimit> rows = {};
  for (const std::span<const Row>* family : kFamilies) {
    for (const Row& row : *family) rows.at(row.number) = &row;
  }
  return rows;
}

bool must_be_open(Role role, int fd) {
  switch (role) {
    case Role::kFd:
    case Role::kClosedFd: return true;
    case Role::kFdOrNone: return fd >= 0;
    case Role::kDirectoryFd: return fd != AT_FDCWD;
    default: return false;
  }
}

}  // namespace

std::span<const std::span<const Row>* const> families() { return kFamilies; }

const Row* find_row(std::uint64_t number) {
  static const std::array<const Row*, kNumberLimit> rows = index_rows();
  return number < rows.size() ? rows[number] : nullptr;
}

bool is_known(std::uint64_t number) { return find_row(number) != nullptr; }

std::string_view name_of(std::uint64_t number) {
  const Row* row = find_row(number);
  return row != nullptr ? row->name : std::string_view();
}

unsigned descriptor_arguments(const Call& call) {
  const Row* row = find_row(call.number);
  if (row == nullptr) return 0;
  const Signature signature(*row, call);
  unsigned mask = 0;
  for (int i = 0; i < signature.size(); ++i) {
    if (must_be_open(signature[i].role, static_cast<int>(call.args[i])) && signature.is_used(i))
      mask |= 1U << i;
  }
  return mask;
}

Signature::Signature(const Row& row, const Call& call)
    : row_(row),
      call_(call),
      opens_fd_(row.opens_fd),
      register_name_(row.register_alias.empty() ? row.name : row.register_alias) {
  append(row.params.all());
  for (const SubTable* table = row.variants; table != nullptr;) {
    const std::uint32_t key = value(table->selector) & table->mask;
    const auto found = std::find_if(table->variants.begin(), table->variants.end(),
                                    [key](const Variant& variant) { return variant.key == key; });
    if (found == table->variants.end()) {
      append(table->otherwise.all());
      break;
    }
    append(found->params.all());
    opens_fd_ = found->opens_fd;
    if (!found->register_alias.empty()) register_name_ = found->register_alias;
    table = found->variants;
  }
}

void Signature::append(std::span<const Param> params) {
  for (const Param& param : params) params_.at(size_++) = &param;
}

bool Signature::is_used(int index) const {
  const Param& param = *params_[index];
  return param.role != Role::kUnused && (param.condition == nullptr || param.condition(call_));
}

std::uint64_t Signature::value(int index) const {
  const std::uint64_t whole = call_.args[index];
  return params_[index]->bytes == 4 ? static_cast<std::uint32_t>(whole) : whole;
}

std::uint64_t Signature::value(std::string_view name) const {
  for (int i = 0; i < size_; ++i) {
    if (params_[i]->name == name) return value(i);
  }
  return 0;
}

}  // namespace mylna::syscalls
