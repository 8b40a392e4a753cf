#pragma once

#include <set>
#include <span>
#include <utility>

#include "guest/memory.h"
#include "translate/store/stored_text.h"
#include "x86/decode_cache.h"

namespace mylna::translate {

// Guest code that may be read while a block is translated.
struct CodeWindow {
  Range range;
  bool changeable = false;     // it must be compared before every run
  bool aliased = false;        // a store to another address may change it
  bool trusted = false;        // an ELF file's text, which follows the ABI and is retired only as a whole
  StoredText* text = nullptr;  // is told what is read

  mutable Range readable{};  // a part that has been tried: a mapping may reach past the end of its file

  // As much as one instruction can need.
  std::span<const std::uint8_t> from(Address pc) const {
    constexpr std::uint64_t kLookAhead = 32;
    if (!range.contains(pc)) return {};
    const Range wanted = Range::sized(pc, kLookAhead).clipped_to(range);
    if (!readable.contains(wanted)) {
      readable = {page_down(pc), guest::readable_end({pc, page_up(wanted.end)})};
      if (text != nullptr) text->note_read(wanted);
    }
    return {pointer_to(pc), std::min(wanted.end, readable.end) - pc};
  }
};

// Whether the block leaves a comparison unused. Compilers never do, so it is meant for the code that the
// block calls or returns to, whatever the ABI says.
bool passes_flags_on(std::span<const x86::Instruction> block);

// Whether the arithmetic flags may be read before they are written.
//
// The ABI makes them dead at a return, and assuming so spares every epilogue a save. Hand-written
// functions do return results in them; the call site shows that, and is translated before the callee returns
// to it.
class FlagLiveness {
 public:
  explicit FlagLiveness(x86::DecodeCache& decoder) : decoder_(decoder) {}

  bool live_at(const CodeWindow& window, Address pc) const {
    return scan(window, pc, x86::kArithmeticFlags, 0, 2);
  }
  // From `block[first]` on; `first` may be the block's size.
  bool live_in_block(const CodeWindow& window, std::span<const x86::Instruction> block,
                     std::size_t first) const;

  // Whether the code at `pc` is certain to read them.
  bool read_at(const CodeWindow& window, Address pc) const;
  // The caller of `callee` reads the flags. Returns the code that must be translated anew.
  Range keep_across_return(const CodeWindow& window, Address callee);
  // The same for an unknown callee. Returns whether that is news.
  bool keep_across_all_returns() { return !std::exchange(all_returns_, true); }
  // The functions there may have other returns now.
  void forget(Range text);

 private:
  bool scan(const CodeWindow& window, Address pc, std::uint16_t flags, Address return_to, int forks) const;
  bool live_at_return(const CodeWindow& window, Address pc) const;
  x86::Instruction instruction_at(const CodeWindow& window, Address pc) const;

  x86::DecodeCache& decoder_;
  std::set<Address> callees_;  // those whose returns are in `returns_`
  std::set<Address> returns_;
  bool all_returns_ = false;
};

}  // namespace mylna::translate
