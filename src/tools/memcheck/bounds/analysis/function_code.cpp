#include "tools/memcheck/bounds/analysis/function_code.h"

#include <algorithm>

#include "guest/memory.h"
#include "tools/memcheck/bounds/objects/checked_modules.h"
#include "x86/decode_cache.h"

namespace mylna::memcheck::bounds {
namespace {

using x86::Flow;
using x86::Instruction;

bool is_direct_branch(const Instruction& instruction) {
  return instruction.flow == Flow::kJump || instruction.is_conditional_branch();
}

bool goes_on(const Instruction& instruction) {
  return instruction.flow != Flow::kJump && instruction.flow != Flow::kIndirectJump &&
         instruction.flow != Flow::kReturn && instruction.flow != Flow::kTrap;
}

bool is_padding(const Instruction& instruction) {
  return instruction.mnemonic == ZYDIS_MNEMONIC_NOP || instruction.mnemonic == ZYDIS_MNEMONIC_INT3;
}

class GraphBuilder {
 public:
  explicit GraphBuilder(CheckedModule& module) : module_(module) {}

  std::optional<FunctionCode> build(Range code) {
    if (!add_piece(code) || !add_cold_pieces()) return std::nullopt;
    read_prologue();
    find_indirect_targets();
    if (!split_into_blocks()) return std::nullopt;
    connect_blocks();
    return std::move(function_);
  }

 private:
  bool add_piece(Range code) {
    std::vector<Instruction> decoded = decode_code(code);
    if (decoded.empty() || decoded.back().next() != code.end) return false;
    starts_.push_back(instructions_.size());
    function_.pieces.push_back(code);
    if (instructions_.empty()) return instructions_ = std::move(decoded), true;
    instructions_.insert(instructions_.end(), decoded.begin(), decoded.end());
    return true;
  }

  bool is_inside(Address address) const {
    return std::ranges::any_of(function_.pieces, [address](Range piece) { return piece.contains(address); });
  }

  // A jump to the start of other code is a tail call, unless that code comes back.
  bool is_cold_piece(Range other, std::size_t branch) const {
    if (instructions_[branch].target() != other.start) return true;
    if (branch != 0 && instructions_[branch - 1].mnemonic == ZYDIS_MNEMONIC_POP) return false;
    return std::ranges::any_of(decode_code(other), [this](const Instruction& each) {
      return is_direct_branch(each) && each.target() != function_.pieces.front().start &&
             is_inside(each.target());
    });
  }

  bool add_cold_pieces() {
    constexpr std::size_t kMostPieces = 4;
    std::vector<Address> callees;
    for (std::size_t index = 0; index < instructions_.size(); ++index) {
      const Address target = instructions_[index].target();
      if (!is_direct_branch(instructions_[index]) || is_inside(target) ||
          std::ranges::count(callees, target) != 0)
        continue;
      const auto other = module_.function_at(target);
      if (!other || module_.is_stub(target) || !is_cold_piece(*other, index)) {
        callees.push_back(target);
      } else if (function_.pieces.size() == kMostPieces || !add_piece(*other)) {
        return false;
      }
    }
    return true;
  }

  void read_prologue() {
    const std::size_t first = instructions_.front().mnemonic == ZYDIS_MNEMONIC_ENDBR64 ? 1 : 0;
    if (instructions_.size() < first + 2) return;
    const Instruction &push = instructions_[first], &move = instructions_[first + 1];
    function_.has_frame_pointer = push.mnemonic == ZYDIS_MNEMONIC_PUSH && push.operand[0].is(x86::kRbp) &&
                                  move.mnemonic == ZYDIS_MNEMONIC_MOV && move.operand[0].is(x86::kRbp) &&
                                  move.operand[1].is(x86::kRsp);
    // Unoptimised code keeps its variables in the frame, and does not align its loops.
    const auto uses_frame = [](const Instruction& each) {
      return grows_frame(each) || std::ranges::any_of(each.operands(), [](const x86::Operand& operand) {
               return operand.has_address() && operand.reg.is(x86::kRbp);
             });
    };
    const auto aligns = [](const Instruction& each) {
      return each.mnemonic == ZYDIS_MNEMONIC_NOP && each.length > 1;
    };
    function_.seems_unoptimised =
        function_.has_frame_pointer && std::ranges::none_of(instructions_, aligns) &&
        8 * std::ranges::count_if(instructions_, uses_frame) >= std::ssize(instructions_);
  }

  std::optional<std::uint32_t> index_of(Address pc) const {
    for (std::size_t piece = 0; piece < starts_.size(); ++piece) {
      if (!function_.pieces[piece].contains(pc)) continue;
      const auto end =
          piece + 1 < starts_.size() ? instructions_.begin() + starts_[piece + 1] : instructions_.end();
      const auto found =
          std::ranges::lower_bound(instructions_.begin() + starts_[piece], end, pc, {}, &Instruction::pc);
      if (found != end && found->pc == pc) return found - instructions_.begin();
    }
    return std::nullopt;
  }

  // Entries count from `base`.
  template <class Entry>
  void read_table(Address table, Address base) {
    for (Address at = table;; at += sizeof(Entry)) {
      const auto entry = guest::read<Entry>(at);
      const auto target = entry ? index_of(base + *entry) : std::nullopt;
      if (!target) return;
      indirect_targets_.push_back(*target);
    }
  }

  // Each address that the code names is tried as a label, and as a table of either kind.
  void find_indirect_targets() {
    if (std::ranges::count(instructions_, Flow::kIndirectJump, &Instruction::flow) == 0) return;
    for (const Instruction& instruction : instructions_) {
      if (is_direct_branch(instruction) || instruction.flow == Flow::kCall) continue;
      for (const x86::Operand& operand : instruction.operands()) {
        if (operand.is_register() || !module_.module.range.contains(operand.value)) continue;
        if (const auto label = index_of(operand.value)) indirect_targets_.push_back(*label);
        read_table<std::int32_t>(operand.value, operand.value);
        read_table<Address>(operand.value, 0);
      }
    }
    std::ranges::sort(indirect_targets_);
    indirect_targets_.erase(std::unique(indirect_targets_.begin(), indirect_targets_.end()),
                            indirect_targets_.end());
  }

  bool split_into_blocks() {
    std::vector<bool> leads(instructions_.size() + 1);
    for (const std::uint32_t index : starts_) leads[index] = true;
    for (const std::uint32_t index : indirect_targets_) leads[index] = true;
    for (std::size_t index = 0; index < instructions_.size(); ++index) {
      const Instruction& instruction = instructions_[index];
      if (!goes_on(instruction) || instruction.is_conditional_branch()) leads[index + 1] = true;
      if (!is_direct_branch(instruction) || !is_inside(instruction.target())) continue;
      const auto target = index_of(instruction.target());
      if (!target) return false;
      leads[*target] = true;
    }
    for (std::uint32_t index = 0; index < instructions_.size(); ++index) {
      if (leads[index]) function_.blocks.push_back({index});
      function_.blocks.back().end = index + 1;
      block_of_.push_back(function_.blocks.size() - 1);
    }
    return true;
  }

  void connect_blocks() {
    std::vector<FunctionCode::Block>& blocks = function_.blocks;
    for (std::uint32_t from = 0; from < blocks.size(); ++from) {
      const Instruction& last = instructions_[blocks[from].end - 1];
      const auto connect = [&](std::optional<std::uint32_t> instruction) {
        if (instruction) blocks[from].successors.push_back(block_of_[*instruction]);
      };
      if (goes_on(last)) connect(index_of(last.next()));
      if (is_direct_branch(last)) connect(index_of(last.target()));
      if (last.flow == Flow::kIndirectJump) std::ranges::for_each(indirect_targets_, connect);
    }
    std::vector<bool> is_target(blocks.size());
    for (const FunctionCode::Block& block : blocks) {
      for (const std::uint32_t to : block.successors) is_target[to] = true;
    }
    for (std::uint32_t from = 0; from < blocks.size(); ++from) {
      FunctionCode::Block& block = blocks[from];
      const bool starts_piece = std::ranges::count(starts_, block.first) != 0;
      if (!is_target[from] && !starts_piece &&
          std::ranges::all_of(function_.instructions_of(block), is_padding))
        block.successors.clear();
      for (const std::uint32_t to : block.successors) blocks[to].predecessors.push_back(from);
      block.is_entry = starts_piece;
    }
    // Such as the landing pads of exceptions.
    for (FunctionCode::Block& block : blocks) block.is_entry |= block.predecessors.empty();
  }

  CheckedModule& module_;
  FunctionCode function_;
  std::vector<Instruction>& instructions_ = function_.instructions;
  std::vector<std::uint32_t> starts_;  // the first instruction of each piece
  std::vector<std::uint32_t> indirect_targets_;
  std::vector<std::uint32_t> block_of_;
};

}  // namespace

std::vector<Instruction> decode_code(Range code) {
  static std::mutex mutex;
  static auto* const decoder = new x86::DecodeCache;
  std::vector<Instruction> instructions;
  if (code.size() > kLargestFunction) return instructions;
  std::vector<std::uint8_t> bytes(code.size());
  if (!guest::copy_in(bytes.data(), code.start, bytes.size())) return instructions;
  instructions.reserve(code.size() / 3);
  const std::lock_guard lock(mutex);
  for (Address pc = code.start; pc < code.end; pc = instructions.back().next()) {
    Instruction& next = instructions.emplace_back();
    if (decoder->decode(std::span(bytes).subspan(pc - code.start), pc, next) &&
        next.flow != Flow::kUnsupported)
      continue;
    instructions.pop_back();
    break;
  }
  return instructions;
}

bool grows_frame(const x86::Instruction& instruction) {
  if (instruction.operand_count != 2 || !instruction.operand[0].is(x86::kRsp)) return false;
  const x86::Operand& source = instruction.operand[1];
  return source.is_register() && !source.is(x86::kRbp) &&
         (instruction.mnemonic == ZYDIS_MNEMONIC_SUB || instruction.mnemonic == ZYDIS_MNEMONIC_MOV);
}

std::optional<FunctionCode> FunctionCode::read(CheckedModule& module, Range code) {
  return GraphBuilder(module).build(code);
}

}  // namespace mylna::memcheck::bounds
