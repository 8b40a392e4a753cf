#include "tools/memcheck/bounds/objects/naming.h"

#include <fmt/core.h>

#include "base/text.h"
#include "tools/memcheck/bounds/bounds.h"
#include "tools/memcheck/checker.h"

namespace mylna::memcheck::bounds {
namespace {

using debuginfo::Place;
using debuginfo::Variable;

std::string declared_at(const Variable& variable) {
  return variable.file.empty() ? "" : fmt::format(", declared at {}:{}", variable.file, variable.line);
}

std::string distance_from(Range extent, Address address) {
  const bool is_before = address < extent.start, is_after = address >= extent.end;
  const std::uint64_t bytes =
      is_before ? extent.start - address : address - (is_after ? extent.end : extent.start);
  return fmt::format("{} bytes {}", with_commas(bytes), is_before ? "before" : is_after ? "after" : "inside");
}

// The number that the frame has in a stack trace, where inlined calls count.
int shown_number(const LiveFrame& frame) {
  const tool::Process& process = checker().process;
  const guest::Thread& thread = *guest::Thread::current();
  const auto frames = thread.calls.frames();
  int number = 0;
  constexpr int kDeepestCounted = 64;
  if (frame.number > kDeepestCounted) return frame.number;
  for (int level = 0; level <= frame.number && level < std::ssize(frames); ++level) {
    const Address pc = level == 0 ? thread.regs.rip : frames.end()[-level].return_address - 1;
    const auto module = process.modules.find(pc);
    number += module ? static_cast<int>(process.symbolizer.resolve(*module, pc).size()) : 1;
  }
  return number - 1;
}

std::string name_global(Range extent) {
  CheckedModule& module = *checked_module_at(extent.start);
  if (const auto& place = module.global_place(extent.start))
    return name_variable(place->variable) + ", a global";
  const auto symbol = checker().process.symbolizer.data_symbol(module.module, extent.start);
  return fmt::format("data symbol \"{}\"", symbol ? symbol->name : "???");
}

report::Note location_note(Address address, const Place& place, const std::string& owner) {
  const Variable& variable = place.variable;
  const std::string what = !place.path.empty() ? variable.name + place.path
                           : owner.empty()     ? fmt::format("global var \"{}\"", variable.name)
                                               : fmt::format("local var \"{}\"", variable.name);
  return {fmt::format("Location {:#x} is {} bytes inside {}, of {}{}", address, with_commas(place.offset),
                      what, name_variable(variable), owner)};
}

}  // namespace

std::string name_variable(const Variable& variable) {
  return fmt::format("`{}`{}", variable.declaration, declared_at(variable));
}

std::string describe_stray(const Object& object, Address address) {
  const std::string start = fmt::format("Address {:#x} is ", address);
  if (object.kind == Object::Kind::kGlobal) {
    return start + fmt::format("{} {} of size {}", distance_from(object.extent, address),
                               name_global(object.extent), with_commas(object.extent.size()));
  }
  const LiveFrame& frame = object.frame;
  const int number = shown_number(frame);
  if (object.kind == Object::Kind::kFrame) {
    return start + fmt::format("in the {} of frame {}",
                               address < frame.return_slot ? "stack canary" : "return address", number);
  }
  if (object.kind == Object::Kind::kAllocated) {
    return start + fmt::format("{} a block of size {} from alloca, in frame {}",
                               distance_from(object.extent, address), with_commas(object.extent.size()),
                               number);
  }
  const bool is_allocated = object.kind == Object::Kind::kUnnamed && frame.layout->grows() &&
                            object.extent.start < frame.layout->body_sp(frame.return_slot);
  if (is_allocated) return start + fmt::format("past the memory that alloca made in frame {}", number);
  if (object.variable == nullptr) return start + fmt::format("in the saved registers of frame {}", number);
  const Range extent = extent_in(frame, *object.variable);
  const char* remark = object.kind == Object::Kind::kUnnamed     ? ", but the accesses began before it"
                       : object.kind == Object::Kind::kDeadLocal ? ", whose block has ended"
                                                                 : "";
  return start + fmt::format("{} {}, in frame {}, of size {}{}", distance_from(extent, address),
                             name_variable(*object.variable), number, with_commas(extent.size()), remark);
}

std::optional<report::Note> name_location(guest::Thread& thread, Address address) {
  tool::Process& process = checker().process;
  if (const auto dead = describe_dead_use(address))
    return report::Note{fmt::format("Location {:#x} is {}", address, *dead)};
  if (const auto frame = frame_at(thread, address)) {
    for (std::size_t index = 0; frame->layout != nullptr && index < frame->layout->variables.size();
         ++index) {
      const Variable& variable = frame->layout->variables[index];
      const Range extent = extent_in(*frame, variable);
      if (!extent.contains(address) || !variable.is_in_scope(frame->pc)) continue;
      const auto place =
          process.symbolizer.local_place(frame->module->module, frame->pc, index, address - extent.start);
      if (!place) break;
      return location_note(address, *place,
                           fmt::format(", in frame {} of thread {}", shown_number(*frame), thread.number));
    }
    return std::nullopt;
  }
  CheckedModule* module = checked_module_at(address);
  if (module == nullptr || !module->global_place(address)) return std::nullopt;
  return location_note(address, *module->global_place(address), "");
}

std::optional<report::Note> name_origin(Address pc, Range distances) {
  CheckedModule* module = checked_module_at(pc);
  const FrameLayout* layout = module != nullptr ? module->layout_at(nullptr, pc) : nullptr;
  if (layout == nullptr || layout->aligns_stack()) return std::nullopt;
  constexpr Address kAnySlot = kTiB;
  const LiveFrame frame{.pc = pc, .return_slot = kAnySlot, .layout = layout};
  const Range bytes{kAnySlot - distances.end + 1, kAnySlot - distances.start + 1};
  for (std::size_t index = 0; index < layout->variables.size(); ++index) {
    const Variable& variable = layout->variables[index];
    if (variable.layout.length_varies || !variable.is_in_scope(pc)) continue;
    const Range extent = extent_in(frame, variable);
    if (extent.empty() || !extent.contains(bytes)) continue;
    const auto place = bytes.size() == 1 ? checker().process.symbolizer.local_place(
                                               module->module, pc, index, bytes.start - extent.start)
                                         : std::nullopt;
    const std::string member = place && !place->path.empty() ? variable.name + place->path + ", of " : "";
    return report::Note{"It was in " + member + name_variable(variable)};
  }
  return std::nullopt;
}

}  // namespace mylna::memcheck::bounds
