#include "x86/decode_cache.h"

#include <algorithm>
#include <cstring>

namespace mylna::x86 {
namespace {

constexpr int kLongestHead = 7;
constexpr std::size_t kUsualSize = offsetof(Instruction, operand) + 2 * sizeof(Operand);

std::uint64_t head_of(std::uint64_t bytes, int length) { return bytes & ((1ULL << 8 * length) - 1); }

std::uint64_t word_at(const std::uint8_t* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

void read_constant(const Constants::Field& field, const std::uint8_t* code, Instruction& instruction) {
  if (field.size == 0) return;
  const int unused_bits = 64 - 8 * field.size;
  const std::uint64_t bits = word_at(code + field.offset) << unused_bits;
  const std::uint64_t value =
      field.is_signed ? static_cast<std::int64_t>(bits) >> unused_bits : bits >> unused_bits;
  instruction.operand[field.operand].value =
      static_cast<std::int64_t>(value + (field.is_relative ? instruction.next() : 0));
}

}  // namespace

std::uint32_t& DecodeCache::slot_of(std::uint64_t head, int head_length) {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  for (std::size_t index = (head * 8 + head_length) * kGoldenRatio >> (64 - kTableBits);; ++index) {
    std::uint32_t& slot = table_[index % table_.size()];
    if (slot == 0) return slot;
    if (const Form& form = *forms_.at<Form>(slot); form.head == head && form.head_length == head_length)
      return slot;
  }
}

const DecodeCache::Form* DecodeCache::find(std::uint64_t first_bytes) {
  // A head of one byte is noted as if a zero followed it.
  const unsigned single = head_lengths_[head_of(first_bytes, 1)] & 1U << 1;
  for (unsigned lengths = single != 0 ? single : head_lengths_[head_of(first_bytes, 2)]; lengths != 0;
       lengths &= lengths - 1) {
    const int length = __builtin_ctz(lengths);
    if (const std::uint32_t offset = slot_of(head_of(first_bytes, length), length))
      return forms_.at<Form>(offset);
  }
  return nullptr;
}

void DecodeCache::learn(const Instruction& instruction, const Constants& constants) {
  const int head_length = instruction.length - constants.displacement.size - constants.immediate.size;
  if (!constants.are_all_that_varies || head_length > kLongestHead || form_count_ + 1 == kMaxForms) return;
  const std::uint64_t head = head_of(word_at(instruction.bytes.data()), head_length);
  const std::size_t size = offsetof(Instruction, operand) + sizeof(Operand) * instruction.operand_count;
  auto* form = reinterpret_cast<Form*>(
      forms_.make_array<std::uint64_t>((offsetof(Form, example) + size) / sizeof(std::uint64_t)));
  form->head = head;
  form->head_length = head_length;
  form->size = size;
  form->constants = constants;
  std::memcpy(static_cast<void*>(&form->example), &instruction, size);
  slot_of(head, head_length) = forms_.offset_of(form);
  head_lengths_[head_of(head, 2)] |= 1U << head_length;
  ++form_count_;
}

bool DecodeCache::decode(std::span<const std::uint8_t> source, Address pc, Instruction& instruction) {
  // One copy, since another thread may be patching the code. Whole words are read from it, also from an
  // instruction's last byte on.
  std::array<std::uint8_t, kMaxInstructionLength + 1 + sizeof(std::uint64_t)> code;
  if (source.size() < code.size()) {
    std::copy(source.begin(), source.end(), code.begin());
    return x86::decode(std::span(code).first(source.size()), pc, instruction);
  }
  std::memcpy(code.data(), source.data(), code.size());
  asm("" : "+m"(code));  // or the compiler reads the source again in place of the copy
  const Form* form = find(word_at(code.data()));
  if (form == nullptr) {
    Constants constants;
    if (!x86::decode(code, pc, instruction, constants)) return false;
    learn(instruction, constants);
    return true;
  }
  // A copy of a fixed size is inline, and what lies behind a shorter form does no harm.
  form->size <= kUsualSize ? std::memcpy(static_cast<void*>(&instruction), &form->example, kUsualSize)
                           : std::memcpy(static_cast<void*>(&instruction), &form->example, form->size);
  instruction.pc = pc;
  std::memcpy(instruction.bytes.data(), code.data(), instruction.bytes.size());
  read_constant(form->constants.displacement, code.data(), instruction);
  read_constant(form->constants.immediate, code.data(), instruction);
  return true;
}

}  // namespace mylna::x86
