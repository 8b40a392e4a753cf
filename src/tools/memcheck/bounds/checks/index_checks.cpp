// Single accesses in unoptimised code: an index stays in the array that it is added to, a run through one
// pointer stays in one object, and a pointer does not lead into a block that has ended.

#include "guest/accessed_memory.h"
#include "tools/memcheck/bounds/analysis/unoptimised.h"
#include "tools/memcheck/bounds/checks/ranges.h"
#include "tools/memcheck/bounds/checks/sites.h"
#include "tools/memcheck/bounds/objects/source_hints.h"
#include "tools/memcheck/bounds/objects/verdicts.h"
#include "tools/memcheck/checker.h"

namespace mylna::memcheck::bounds {
namespace {

using debuginfo::Variable;

constexpr ir::Value kFramePointer = ir::guest_register(x86::kRbp);

struct PlainCheck {
  x86::Instruction instruction;
  CheckedModule* module;
  tool::Version version;
  IndexedAccess indexed;
  AccessRun run;

  x86::Access access() const { return access_in(instruction); }
  Range touched(const guest::Thread& thread) const {
    return Range::sized(guest::start_of(thread, instruction, access()), access().size());
  }
};

// Compilers move an index's constant part into the base, which may then lie in a neighbour. The source tells.
bool is_meant(guest::Thread& thread, const PlainCheck& check, const Object& array, Address address) {
  const FrameLayout* layout = check.module->layout_at(&thread, check.instruction.pc);
  if (layout == nullptr || !layout->traits.is_unoptimised) return false;
  if (check.indexed.is_by_accessor) return true;
  const debuginfo::SourceText& source = check.module->source_at(check.instruction.pc);
  if (source.lines.empty() || source.lines.front().empty()) return false;
  const Variable* meant = variable_of(array);
  if (meant == nullptr || meant->layout.shape == Variable::Shape::kScalar ||
      !selects_from(source, meant->name))
    return false;
  const Variable* hit = variable_of(object_at(thread, address));
  if (hit != nullptr && hit->layout.shape == Variable::Shape::kScalar) return true;
  if (hit != nullptr && may_shift_base(source, hit->name)) return false;
  // A macro may hide the other name.
  return layout->traits.compiler == FrameLayout::Compiler::kGcc || check.indexed.has_narrow_index ||
         points_at(source, meant->name);
}

void look_at_index(tool::LibraryCall call, const PlainCheck& check) {
  guest::Thread& thread = call.thread;
  const Range touched = check.touched(thread);
  const Object array =
      object_at(thread, check.indexed.base + (check.indexed.is_in_frame ? thread.gpr(x86::kRbp) : 0));
  if ((array.kind == Object::Kind::kLocal || array.kind == Object::Kind::kGlobal) &&
      !array.extent.contains(touched) && is_meant(thread, check, array, touched.start) &&
      !is_rerun(call.pc, touched.start, check.version))
    report_stray(thread, array, {touched, touched, check.access().writes()});
}

void look_at_pointer(tool::LibraryCall call, const PlainCheck& check) {
  const Range touched = check.touched(call.thread);
  const Object object = object_at(call.thread, touched.start);
  if (object.kind == Object::Kind::kDeadLocal && first_stray(object, touched) &&
      !is_rerun(call.pc, touched.start, check.version))
    report_stray(call.thread, object, {touched, touched, check.access().writes()});
}

void look_at_run(tool::LeafCall call, const PlainCheck& check) {
  const Range touched = Range::sized(check.touched(call.thread).start + check.run.lowest, check.run.size);
  const FrameLayout* layout = check.module->layout_at(&call.thread, call.pc);
  if (layout != nullptr && layout->traits.is_unoptimised && !is_rerun(call.pc, touched.start, check.version))
    check_span(call.thread, touched, check.run.is_write);
}

// Calls the helper if the access's distance from `start` compares thus with `limit`.
template <auto kHelper>
Site comparing_site(const IndexedAccess& indexed, CheckedModule& module, std::int64_t start,
                    x86::Condition condition, std::uint64_t size) {
  return {indexed.pc, [=, &module](ir::Region& region, const x86::Instruction& instruction) {
            if (instruction.memory_operand() == nullptr) return;
            x86::Access access = access_in(instruction);
            const std::uint64_t limit =
                size - (access.writes() ? std::min<std::uint64_t>(access.size() - 1, size) : 0);
            const auto* check = region.keep(PlainCheck{instruction, &module, region.version(), indexed});
            ir::Sequence code = region.before(instruction);
            access.operand.value -= start;
            const ir::Value distance = code.address_of(access);
            if (indexed.is_in_frame) code.subtract(distance, kFramePointer);
            code.rarely_if(distance, condition, limit, [&] { code.call<kHelper>(check); });
          }};
}

// The one that has the offset, of those that are in scope at `pc` or of those that are not.
const Variable* local_at(const FrameLayout& layout, std::int64_t offset, Address pc, bool is_in_scope) {
  for (const Variable& variable : layout.variables) {
    const auto start = layout.offset_from_rbp(variable);
    if (start && static_cast<std::uint64_t>(offset - *start) < variable.layout.size &&
        variable.is_in_scope(pc) == is_in_scope)
      return &variable;
  }
  return nullptr;
}

void check_repeated_string(tool::LeafCall call, const x86::Instruction& instruction) {
  guest::Thread& thread = call.thread;
  if ((thread.regs.rflags & x86::kDirection) != 0 || thread.gpr(x86::kRcx) > guest::kGuestEnd) return;
  for (const x86::Operand& operand : instruction.operands()) {
    if (!operand.is_memory() || operand.segment != x86::Segment::kFlat) continue;
    const Range touched =
        Range::sized(thread.gpr(x86::Gpr(operand.reg.index)), thread.gpr(x86::kRcx) * operand.size);
    if (!touched.empty() && touched.start < guest::kHeapZone.start)
      check_span(thread, touched, operand.written);
  }
}

}  // namespace

void plan_plain_accesses(const FunctionCode& function, CheckedModule& module, std::vector<Site>& sites) {
  if (!function.seems_unoptimised) return;
  const PlainAccesses found = find_plain_accesses(function, module);
  const auto unoptimised_layout = [&]() -> const FrameLayout* {
    const FrameLayout* layout = module.layout_at(nullptr, function.pieces.front().start);
    return layout != nullptr && layout->traits.is_unoptimised ? layout : nullptr;
  };
  constexpr x86::Condition kOutside = x86::Condition::kAboveOrEqual, kInside = x86::Condition::kBelow;
  for (const IndexedAccess& access : found.indexed) {
    if (!access.is_in_frame) {
      const auto [range, exists] = module.global_at(nullptr, access.base);
      if (exists)
        sites.push_back(comparing_site<look_at_index>(access, module, range.start, kOutside, range.size()));
    } else if (const FrameLayout* layout = unoptimised_layout()) {
      const Variable* array = local_at(*layout, access.base, access.pc, true);
      if (array == nullptr || array->layout.shape == Variable::Shape::kScalar) continue;
      sites.push_back(comparing_site<look_at_index>(access, module, *layout->offset_from_rbp(*array),
                                                    kOutside, array->layout.size));
    }
  }
  for (const LocalPointerUse& use : found.local_pointer_uses) {
    const FrameLayout* layout = unoptimised_layout();
    const Variable* dead = layout != nullptr ? local_at(*layout, use.target, use.pc, false) : nullptr;
    if (dead == nullptr || layout->may_share_place(*dead) || dead->layout.is_inlined ||
        dead->layout.may_have_cleanup)
      continue;
    sites.push_back(comparing_site<look_at_pointer>({use.pc, true}, module, *layout->offset_from_rbp(*dead),
                                                    kInside, dead->layout.size));
  }
  for (const AccessRun& run : found.runs) {
    sites.push_back(
        {run.pc, [run, &module](ir::Region& region, const x86::Instruction& instruction) {
           if (instruction.memory_operand() == nullptr) return;
           const auto* check = region.keep(PlainCheck{instruction, &module, region.version(), {}, run});
           ir::Sequence code = region.before(instruction);
           code.rarely_if(code.address_of(access_in(instruction)), kInside, guest::kHeapZone.start,
                          [&] { code.call<look_at_run>(check); });
         }});
  }
}

void plan_repeated_strings(const FunctionCode& function, std::vector<Site>& sites) {
  for (const x86::Instruction& instruction : function.instructions) {
    // Those that compare stop where they like.
    if (!instruction.is_string() || !instruction.repeated || instruction.address32 ||
        instruction.flags_written != 0 || !instruction.operand[0].is_memory() ||
        !instruction.operand[0].written)
      continue;
    sites.push_back({instruction.pc, [](ir::Region& region, const x86::Instruction& repeated) {
                       region.before(repeated).call<check_repeated_string>(region.keep(repeated));
                     }});
  }
}

}  // namespace mylna::memcheck::bounds
