#include "tools/memcheck/bounds/objects/verdicts.h"

#include <fmt/core.h>

#include "base/text.h"
#include "guest/fetch.h"
#include "guest/memory.h"
#include "tools/memcheck/bounds/objects/naming.h"
#include "tools/memcheck/bounds/objects/source_hints.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/errors.h"
#include "tools/memcheck/runtimes/runtime_code.h"
#include "tools/memcheck/runtimes/scan_loops.h"
#include "tools/memcheck/shadow/shadow.h"

namespace mylna::memcheck::bounds {
namespace {

int line_of(const LiveFrame& frame, Address pc) {
  return checker().process.symbolizer.resolve(frame.module->module, pc).back().line;
}

// A block's cleanups, and code that has no line, may lie outside its ranges.
bool is_surely_dead(const Object& object) {
  const LiveFrame& frame = object.frame;
  const int line = line_of(frame, frame.pc);
  int last_line = 0;
  for (const Range range : object.variable->scope) {
    if (range.empty()) return false;
    last_line = std::max(last_line, line_of(frame, range.end - 1));
  }
  const auto& lines = frame.module->source_at(frame.pc).lines;
  const std::string_view text = lines.empty() ? "" : trim(lines.back());
  return !text.empty() && !text.starts_with('}') && (line < object.variable->line || line > last_line);
}

// It may since have left by a tail call.
std::optional<Address> direct_callee(const LiveFrame& frame) {
  constexpr int kCallLength = 5;
  x86::Instruction call;
  if (!guest::fetch(checker().process.space, frame.pc + 1 - kCallLength, call) ||
      call.flow != x86::Flow::kCall || call.length != kCallLength || frame.module->is_stub(call.target()))
    return std::nullopt;
  return call.target();
}

// As shows_alive() asks. Functions that are inlined at the frame's place count as called.
std::string function_called_at(const LiveFrame& frame, std::size_t level) {
  tool::Process& process = checker().process;
  if (level > 0) {
    const auto inlined = process.symbolizer.resolve(frame.module->module, frame.pc);
    return level <= inlined.size() ? inlined[level - 1].function : "?";
  }
  const guest::Thread& thread = *guest::Thread::current();
  const auto frames = thread.calls.frames();
  const auto call = std::ranges::find(frames, frame.sp - sizeof(Address), &guest::Frame::sp);
  if (frame.number == 0 || call == frames.end()) return {};
  const Address running = call + 1 == frames.end() ? thread.regs.rip : call[1].return_address - 1;
  const Address pc = direct_callee(frame).value_or(running);
  const auto module = process.modules.find(pc);
  if (checker().intercepts.contains(pc) || (module && module->soname.starts_with("libc."))) return {};
  const std::string name = module ? process.symbolizer.resolve(*module, pc).back().function : "";
  // Those of a static C library have reserved names.
  return name.empty() ? "?" : name.starts_with('_') ? "" : name;
}

std::optional<Address> first_outside(Range bounds, Range touched) {
  if (bounds.contains(touched)) return std::nullopt;
  return bounds.contains(touched.start) ? bounds.end : touched.start;
}

// A linker may store a constant string as the tail of a longer literal, which has no symbol.
bool may_be_head_of(Range global, Address address) {
  CheckedModule* module = checked_module_at(global.start);
  return address < global.start && module != nullptr && !module->global_at(nullptr, address).exists &&
         !checker().process.space.allows(global, PROT_WRITE) && guest::read<char>(global.end - 1) == 0 &&
         guest::read<char32_t>(global.start - sizeof(char32_t)) != U'\0';
}

bool is_section_copy(Range touched) {
  const CheckedModule* module = checked_module_at(touched.start);
  return module != nullptr && module->spans_sections(touched);
}

}  // namespace

std::optional<Address> first_stray(const Object& object, Range touched) {
  switch (object.kind) {
    case Object::Kind::kGlobal:
      if (may_be_head_of(object.extent, touched.start) || is_section_copy(touched)) return std::nullopt;
      [[fallthrough]];
    case Object::Kind::kAllocated: return first_outside(object.extent, touched);
    case Object::Kind::kUnnamed: return first_outside(object.room, touched);
    case Object::Kind::kDeadLocal:
      return is_surely_dead(object) ? std::optional(touched.start) : std::nullopt;
    case Object::Kind::kLocal: {
      const LiveFrame& frame = object.frame;
      const bool is_own = object.room == object.extent ||
                          shows_alive(frame.module->source_at(frame.pc), object.variable->name,
                                      std::bind_front(function_called_at, std::cref(frame)));
      return first_outside(is_own ? object.extent : object.room, touched);
    }
    default: return std::nullopt;
  }
}

const debuginfo::Variable* variable_of(const Object& object) {
  if (object.kind == Object::Kind::kLocal) return object.variable;
  if (object.kind != Object::Kind::kGlobal) return nullptr;
  const auto& place = checked_module_at(object.extent.start)->global_place(object.extent.start);
  return place ? &place->variable : nullptr;
}

void report_stray(guest::Thread& thread, const Stray& stray, const std::function<std::string()>& describe) {
  if (!stray.is_write) {
    constexpr std::uint64_t kMostDefined = 64 * kKiB;
    const Range read = stray.touched.clipped_to(Range::sized(stray.shown.start, kMostDefined));
    const bool is_dead_stack = read.start >= thread.stack_low && read.start < thread.sp() - guest::kRedZone;
    if (!is_dead_stack && checker().process.space.allows(read, PROT_READ)) shadow::define_addressable(read);
  }
  if (checker().ignored.contains(Range::sized(stray.shown.start, 1))) return;
  const auto kind = stray.is_write ? findings::Kind::kInvalidWrite : findings::Kind::kInvalidRead;
  submit_error(thread, kind, stray.shown.size(), {}, [&](report::Report& report) {
    report.facts.size = stray.shown.size();
    if (stray.callee != 0)
      report.stack.insert(report.stack.begin(), checker().process.stack_entry(stray.callee));
    report.notes.push_back({describe()});
    if (stray.pointer_load != 0)
      report.notes.push_back({"The pointer was loaded", {checker().process.stack_entry(stray.pointer_load)}});
    if (stray.touched != stray.shown) {
      report.notes.push_back(
          {fmt::format("In all, {} bytes are {} from {:#x}", with_commas(stray.touched.size()),
                       stray.is_write ? "written" : "read", stray.touched.start)});
    }
  });
}

void report_stray(guest::Thread& thread, const Object& object, const Stray& stray) {
  report_stray(thread, stray, [&] { return describe_stray(object, stray.shown.start); });
}

bool is_stack_scan(guest::Thread& thread, const Object& start, Address address) {
  x86::Instruction load;
  if (!excuses_runtimes() || !guest::fetch(checker().process.space, thread.regs.rip, load)) return false;
  const x86::Operand* memory = load.memory_operand();
  if (memory == nullptr || memory->written || memory->size != sizeof(Address)) return false;
  // It begins at a frame's address, a marker or saved registers, and in a module's data at a label.
  const bool is_array = start.kind == Object::Kind::kGlobal || start.kind == Object::Kind::kAllocated ||
                        (start.kind != Object::Kind::kUnnamed &&
                         start.variable->layout.shape == debuginfo::Variable::Shape::kArray &&
                         !holds_registers(*start.variable));
  if (!is_array || start.extent.size() <= sizeof(Address)) return true;
  const auto loop = scan_loop_of(load);
  const Range rest = loop ? loop->remainder(thread, load, address) : Range{};
  return std::ranges::count_if(thread.calls.frames(),
                               [rest](const guest::Frame& frame) { return rest.contains(frame.sp()); }) >= 2;
}

bool holds_registers(const debuginfo::Variable& variable) {
  return variable.declaration.find("jmp_buf") != std::string::npos ||
         variable.declaration.find("ucontext") != std::string::npos;
}

}  // namespace mylna::memcheck::bounds
