#include "tools/memcheck/runtimes/blind_loads.h"

#include <algorithm>

#include "guest/fetch.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/runtimes/runtime_code.h"
#include "tools/memcheck/runtimes/scan_loops.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck {

struct BlindLoad {
  bool is_search = false;  // of vectors
  bool is_in_go = false;
  bool is_scan = false;  // by a collector. Threads race to set it, and none clears it
  std::optional<ScanLoop> loop;
};

namespace {

// Whether a vector is loaded to be compared, element by element.
bool feeds_vector_search(const x86::Instruction& load) {
  constexpr int kReach = 24;
  if (load.memory_operand()->size < 16) return false;
  x86::Instruction next = load;
  for (int count = 0; count < kReach; ++count) {
    switch (next.mnemonic) {
      case ZYDIS_MNEMONIC_PCMPEQB:
      case ZYDIS_MNEMONIC_PCMPEQW:
      case ZYDIS_MNEMONIC_PCMPEQD:
      case ZYDIS_MNEMONIC_VPCMPEQB:
      case ZYDIS_MNEMONIC_VPCMPEQW:
      case ZYDIS_MNEMONIC_VPCMPEQD: return true;
      default: break;
    }
    const x86::Operand* memory = next.memory_operand();
    const bool jumps = next.flow == x86::Flow::kJump;
    if ((memory != nullptr && memory->written) || !(jumps || next.falls_through()) ||
        !guest::fetch(checker().process.space, jumps ? next.target() : next.next(), next))
      return false;
  }
  return false;
}

// No array spans a return address, and a loop that has run past the end of one seldom gets to a second.
// Another thread's frames stand still while a collector reads them.
bool spans_frames(Range range) {
  bool spans = false;
  checker().process.world.for_each_thread([&](const guest::Thread& owner) {
    const Range home = owner.calls.home();
    if (!home.contains(range.start) || range.end > home.end) return;
    const auto frames = owner.calls.frames();
    spans |= std::count_if(frames.begin(), frames.end(),
                           [range](const guest::Frame& frame) { return range.contains(frame.sp()); }) >= 2;
  });
  return spans;
}

// An over-read begins or ends in the text that is searched.
bool has_defined_byte(Range range) {
  for (Address byte = range.start; byte < range.end; ++byte) {
    if (*shadow::of(byte) == shadow::kDefined) return true;
  }
  return false;
}

}  // namespace

BlindLoad* plan_blind_load(ir::Region& region, const x86::Instruction& instruction) {
  const x86::Operand* memory = instruction.memory_operand();
  if (memory == nullptr || !memory->read || !excuses_runtimes()) return nullptr;
  const RuntimeModule module = runtime_module_at(instruction.pc);
  BlindLoad load{.is_in_go = module == RuntimeModule::kGo, .is_scan = module == RuntimeModule::kCollector};
  if (!load.is_in_go && !load.is_scan) load.loop = scan_loop_of(instruction);
  load.is_scan |= load.loop && module == RuntimeModule::kRuby;
  load.is_search = memory->size >= 16 && (load.is_in_go || is_generated(instruction.pc)) &&
                   feeds_vector_search(instruction);
  return load.is_search || load.is_in_go || load.is_scan || load.loop ? region.keep(load) : nullptr;
}

bool is_blind(guest::Thread& thread, const x86::Instruction& instruction, BlindLoad& load, Range range) {
  if (load.is_in_go) {
    // Go's runtime moves and scans goroutines' stacks whole, with their dead slots.
    const GoCode code = go_code_of(thread);
    if (code == GoCode::kForeign) return false;
    if (code == GoCode::kRuntime && !guest::kHeapZone.contains(range.start)) return true;
  }
  if (load.is_search && has_defined_byte(range)) return true;
  const std::atomic_ref is_scan(load.is_scan);
  if (load.loop && !is_scan) {
    thread.save_extended_state();
    // The rest of the scan lies in fewer and fewer frames.
    if (spans_frames(load.loop->remainder(thread, instruction, range.start))) is_scan = true;
  }
  // A collector that strays into a freed block is still in error.
  return is_scan &&
         !(guest::kHeapZone.contains(range.start) && shadow::has_reserved(range.start, range.size()));
}

}  // namespace mylna::memcheck
