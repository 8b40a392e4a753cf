#include "debuginfo/unwind_table.h"

#include <algorithm>
#include <cstring>

namespace mylna::debuginfo {
namespace {

// How a pointer is stored (DW_EH_PE_*): the low half gives its form, and the high half its base.
enum PointerEncoding : std::uint8_t {
  kAbsolute = 0x00,
  kUnsignedLeb = 0x01,
  kUnsigned16 = 0x02,
  kUnsigned32 = 0x03,
  kUnsigned64 = 0x04,
  kSignedLeb = 0x09,
  kSigned16 = 0x0A,
  kSigned32 = 0x0B,
  kSigned64 = 0x0C,
  kFormBits = 0x0F,
  kFromField = 0x10,
  kFromIndex = 0x30,
  kOmitted = 0xFF,
};

// Reads on from an address. Once anything has been amiss, all values are 0.
class FieldReader {
 public:
  FieldReader(const ElfImage& image, Address start) : rest_(image.contents_at(start)), position_(start) {}

  bool failed() const { return failed_; }
  Address position() const { return position_; }
  std::size_t remaining() const { return rest_.size(); }

  template <class T>
  T fixed() {
    T value = 0;
    if (rest_.size() < sizeof value) return fail();
    std::memcpy(&value, rest_.data(), sizeof value);
    rest_ = rest_.subspan(sizeof value);
    position_ += sizeof value;
    return value;
  }

  std::uint64_t leb(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = fixed<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if ((byte & 0x80) != 0) continue;
      return is_signed && (byte & 0x40) != 0 ? value | (~std::uint64_t{0x7F} << shift) : value;
    }
    return fail();
  }

  std::uint64_t number(std::uint8_t encoding) {
    switch (encoding & kFormBits) {
      case kAbsolute:
      case kUnsigned64:
      case kSigned64: return fixed<std::uint64_t>();
      case kUnsignedLeb: return leb();
      case kUnsigned16: return fixed<std::uint16_t>();
      case kUnsigned32: return fixed<std::uint32_t>();
      case kSignedLeb: return leb(true);
      case kSigned16: return fixed<std::int16_t>();
      case kSigned32: return fixed<std::int32_t>();
      default: return fail();
    }
  }

  Address pointer(std::uint8_t encoding, Address index = 0) {
    const Address field = position_;
    switch (encoding & ~kFormBits) {
      case kAbsolute: return number(encoding);
      case kFromField: return field + number(encoding);
      case kFromIndex: return index + number(encoding);
      default: return fail();
    }
  }

  // The first field of a CIE or FDE.
  std::uint64_t record_length() {
    const auto length = fixed<std::uint32_t>();
    return length == ~0U ? fixed<std::uint64_t>() : length;
  }

 private:
  int fail() {
    failed_ = true;
    rest_ = {};
    return 0;
  }

  std::span<const std::uint8_t> rest_;
  Address position_;
  bool failed_ = false;
};

// How the FDEs of the CIE at `address` store their function's bounds.
std::uint8_t encoding_of_bounds(const ElfImage& image, Address address) {
  FieldReader cie(image, address);
  if (cie.record_length() == 0 || cie.fixed<std::uint32_t>() != 0) return kOmitted;
  const auto version = cie.fixed<std::uint8_t>();
  std::string augmentation;
  while (const char letter = cie.fixed<char>()) augmentation += letter;
  if (!augmentation.starts_with('z')) return augmentation.empty() ? kAbsolute : kOmitted;
  cie.leb();                                             // the alignment of code
  cie.leb();                                             // and of data
  version == 1 ? cie.fixed<std::uint8_t>() : cie.leb();  // the column of the return address
  cie.leb();                                             // the size of the letters' data
  for (const char letter : augmentation) {
    if (letter == 'R') return cie.fixed<std::uint8_t>();
    if (letter == 'P') cie.number(cie.fixed<std::uint8_t>());
    if (letter == 'L') cie.fixed<std::uint8_t>();
  }
  return kAbsolute;
}

// Empty unless the record at `address` is an FDE.
Range described_function(const ElfImage& image, Address address) {
  FieldReader fde(image, address);
  if (fde.record_length() == 0) return {};
  const Address field = fde.position();
  const auto distance_to_cie = fde.fixed<std::uint32_t>();
  if (distance_to_cie == 0) return {};
  const std::uint8_t encoding = encoding_of_bounds(image, field - distance_to_cie);
  const Address start = fde.pointer(encoding);
  const std::uint64_t size = fde.number(encoding);
  return fde.failed() || start + size < start ? Range{} : Range::sized(start, size);
}

}  // namespace

UnwindTable::UnwindTable(ElfImage image) : image_(std::move(image)) {
  for (const Elf64_Phdr& segment : image_.program_headers()) {
    if (segment.p_type == PT_GNU_EH_FRAME && entries_.empty()) read_index(segment.p_vaddr);
  }
  if (const Elf64_Shdr* section = entries_.empty() ? image_.find_section(".eh_frame") : nullptr)
    read_descriptions(Range::sized(section->sh_addr, section->sh_size));
  if (!std::ranges::is_sorted(entries_, {}, &Entry::start)) std::ranges::sort(entries_, {}, &Entry::start);
}

void UnwindTable::read_index(Address index) {
  FieldReader header(image_, index);
  if (header.fixed<std::uint8_t>() != 1) return;  // the version
  const auto section_encoding = header.fixed<std::uint8_t>();
  const auto count_encoding = header.fixed<std::uint8_t>();
  const auto entry_encoding = header.fixed<std::uint8_t>();
  header.pointer(section_encoding, index);
  const std::uint64_t count = header.number(count_encoding);
  if (count > header.remaining()) return;
  entries_.resize(count);
  for (Entry& entry : entries_)
    entry = {header.pointer(entry_encoding, index), header.pointer(entry_encoding, index)};
  if (header.failed()) entries_.clear();
}

void UnwindTable::read_descriptions(Range section) {
  for (Address record = section.start; record < section.end;) {
    FieldReader reader(image_, record);
    const std::uint64_t length = reader.record_length();
    if (reader.failed() || length > reader.remaining()) return;
    if (const Range function = described_function(image_, record); !function.empty())
      entries_.push_back({function.start, record});
    record = reader.position() + length;
  }
}

const UnwindTable::Entry* UnwindTable::entry_before(Address address) const {
  const auto after = std::ranges::upper_bound(entries_, address, {}, &Entry::start);
  return after == entries_.begin() ? nullptr : &after[-1];
}

Range UnwindTable::function_of(const Entry& entry) const {
  const Range function = described_function(image_, entry.description);
  return function.start == entry.start ? function : Range{};
}

std::optional<Range> UnwindTable::function_at(Address address) const {
  const Entry* entry = entry_before(address);
  const Range function = entry != nullptr ? function_of(*entry) : Range{};
  return function.contains(address) ? std::optional(function) : std::nullopt;
}

}  // namespace mylna::debuginfo
