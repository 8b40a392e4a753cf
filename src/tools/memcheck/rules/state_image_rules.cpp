// Definedness through xsave, xrstor and their older kin. The vector and mask registers keep their undefined
// bits in the image, as the arguments of a call must on their way past lazy binding. All else is defined.

#include "guest/memory.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/errors.h"
#include "tools/memcheck/rules/step.h"
#include "tools/memcheck/rules/table.h"
#include "tools/memcheck/shadow/addressability.h"
#include "tools/memcheck/shadow/shadow.h"
#include "x86/cpu.h"

namespace mylna::memcheck {
namespace {

enum ImageFormat : std::uint8_t { kX87Image, kLegacyImage, kStandardImage, kCompactImage };

// A component that holds the same bytes of several registers, one after the other.
struct ImagePart {
  int component;
  x86::RegisterClass type;
  int first_register, registers;
  int first_byte, bytes;
  std::uint32_t offset;

  Range in(Address image) const { return Range::sized(image + offset, registers * bytes); }
  Operand whole_register(int number) const {
    const std::uint8_t width = type == x86::RegisterClass::kMask ? 8 : 64;
    return {.size = width,
            .kind = Operand::Kind::kRegister,
            .reg = {type, static_cast<std::uint8_t>(first_register + number)},
            .width = width};
  }
};

bool has_component(std::uint64_t components, int component) { return (components >> component & 1) != 0; }

std::uint64_t enabled_components() {
  std::uint32_t low = 0;
  asm("xgetbv" : "=a"(low) : "c"(0) : "rdx");
  return low;
}

class StateImage {
 public:
  StateImage(Step& step, bool saves) : start_(step.thread.address_of(step.instruction, step.operand(0))) {
    constexpr std::uint64_t kX87 = 1, kX87AndSse = 3, kLegacyBytes = 416, kBytesWithHeader = 576;
    const auto format = static_cast<ImageFormat>(step.plan.rule->detail);
    if (format < kStandardImage) {
      requested_ = present_ = format == kX87Image ? kX87 : kX87AndSse;
      size_ = format == kX87Image ? step.size() : kLegacyBytes;
      return;
    }
    size_ = kBytesWithHeader;
    requested_ = present_ = step.thread.gpr(x86::kRax) & enabled_components();
    if (format == kCompactImage) compact(requested_);
    if (!saves) {
      const auto header = guest::read<std::array<std::uint64_t, 2>>(start_ + guest::kLegacyImageSize)
                              .value_or(std::array<std::uint64_t, 2>{});
      present_ &= header[0];
      if (header[1] != 0) compact(header[1]);
    }
    for (const ImagePart& part : parts_) {
      if (holds(part)) size_ = std::max(size_, part.in(0).end);
    }
  }

  Range area() const { return Range::sized(start_, size_); }
  std::span<const ImagePart> parts() const { return parts_; }
  bool transfers(int component) const { return has_component(requested_, component); }
  // A requested part that it does not hold is restored as zeros.
  bool holds(const ImagePart& part) const { return has_component(present_, part.component); }

 private:
  // The components follow the header without gaps. Those of MPX, which we hide, come before the masks.
  void compact(std::uint64_t components) {
    constexpr int kFirstBounds = 3, kMasks = 5, kBoundsBytes = 64;
    std::uint32_t next = size_;
    for (ImagePart& part : std::span(parts_).subspan(1)) {
      if (part.component == kMasks) next += kBoundsBytes * std::popcount(components >> kFirstBounds & 3);
      part.offset = next;
      if (has_component(components, part.component)) next = part.in(0).end;
    }
  }

  Address start_;
  std::uint64_t size_, requested_, present_;
  std::array<ImagePart, 5> parts_{{
      {1, x86::RegisterClass::kVector, 0, 16, 0, 16, guest::kXmmOffset},
      {2, x86::RegisterClass::kVector, 0, 16, 16, 16, x86::host_cpu().ymm_high_offset},
      {5, x86::RegisterClass::kMask, 0, 8, 0, 8, x86::host_cpu().mask_offset},
      {6, x86::RegisterClass::kVector, 0, 16, 32, 32, x86::host_cpu().zmm_high_offset},
      {7, x86::RegisterClass::kVector, 16, 16, 0, 64, x86::host_cpu().zmm16_offset},
  }};
};

// Nothing if the instruction will fault, or if an error has been reported.
std::optional<StateImage> accessible_image(Step& step, bool saves) {
  step.thread.save_extended_state();
  step.require_address(step.operand(0));
  const StateImage image(step, saves);
  if (!step.checker.process.space.allows(image.area(), PROT_READ)) return std::nullopt;
  const Address bad = first_inaccessible(step.thread, image.area(), PROT_READ);
  if (bad == image.area().end) return image;
  report_error(step.thread, InvalidAccess{bad, 8, saves});
  return std::nullopt;
}

void save_state(Step& step) {
  const std::optional<StateImage> image = accessible_image(step, true);
  if (!image) return;
  note_store(step.thread, image->area().start);
  shadow::fill(image->area(), shadow::kDefined);
  if (step.plan.rule->detail == kX87Image) step.registers.set_dirty(kX87Slot, false);
  for (const ImagePart& part : image->parts()) {
    for (int number = 0; image->holds(part) && number < part.registers; ++number) {
      const Operand from = part.whole_register(number);
      if (!step.registers.is_dirty(slot_of(from.reg))) continue;
      step.forget_origin();
      VectorBytes undefined = step.undefined_bytes(from);
      std::shift_left(undefined.begin(), undefined.end(), part.first_byte);
      step.store(part.in(image->area().start).start + number * part.bytes, part.bytes, undefined);
    }
  }
}

void restore_state(Step& step) {
  const std::optional<StateImage> image = accessible_image(step, false);
  if (!image) return;
  if (image->transfers(0)) step.registers.set_dirty(kX87Slot, false);
  for (const ImagePart& part : image->parts()) {
    if (!image->transfers(part.component)) continue;
    const Range place = part.in(image->area().start);
    const bool is_defined = !image->holds(part) || shadow::is_defined(place.start, place.size());
    for (int number = 0; number < part.registers; ++number) {
      const Operand to = part.whole_register(number);
      if (is_defined && !step.registers.is_dirty(slot_of(to.reg))) continue;
      step.forget_origin();
      const VectorBytes loaded =
          is_defined ? VectorBytes{} : step.load(place.start + number * part.bytes, part.bytes);
      VectorBytes undefined = step.undefined_bytes(to);
      std::copy_n(loaded.begin(), part.bytes, undefined.begin() + part.first_byte);
      step.set_bytes(to, undefined);
    }
  }
}

}  // namespace

RuleRows state_image_rules() {
  static constexpr RuleRow kRows[] = {
      {per_element(save_state).with(kX87Image), MYLNA_X86(FNSAVE)},
      {per_element(save_state).with(kLegacyImage), MYLNA_X86(FXSAVE, FXSAVE64)},
      {per_element(save_state).with(kStandardImage),
       MYLNA_X86(XSAVE, XSAVE64, XSAVEOPT, XSAVEOPT64, XSAVES, XSAVES64)},
      {per_element(save_state).with(kCompactImage), MYLNA_X86(XSAVEC, XSAVEC64)},
      {per_element(restore_state).with(kX87Image), MYLNA_X86(FRSTOR)},
      {per_element(restore_state).with(kLegacyImage), MYLNA_X86(FXRSTOR, FXRSTOR64)},
      {per_element(restore_state).with(kStandardImage), MYLNA_X86(XRSTOR, XRSTOR64, XRSTORS, XRSTORS64)},
  };
  return kRows;
}

}  // namespace mylna::memcheck
