#include "translate/backend/trampolines.h"

#include "guest/borrowing.h"
#include "translate/backend/context_places.h"
#include "x86/cpu.h"

namespace mylna::translate {
namespace {

namespace reg = x86::reg;
using x86::Condition;
using x86::HostCode;

constexpr int kAlignmentCheck = 1 << 18;

x86::Mem saved_gpr(int index) { return context_slot(offsetof(guest::Context, regs.gpr) + 8 * index); }
x86::Mem saved_xmm(int index) { return context_slot(offsetof(guest::Context, regs.xmm) + 16 * index, 16); }

void save_gprs(x86::Emitter& code) {
  for (int index = 0; index < x86::kGprCount; ++index) code.mov(saved_gpr(index), x86::gpr(index));
  code.mov(reg::rsp, MYLNA_CONTEXT(host_sp));
}

void restore_gprs_and_resume(x86::Emitter& code) {
  for (int index = 0; index < x86::kGprCount; ++index) code.mov(x86::gpr(index), saved_gpr(index));
  code.jmp(MYLNA_CONTEXT(resume));
}

void call_dispatch(x86::Emitter& code, Trampolines::Dispatch dispatch) {
  code.mov(reg::rdi, MYLNA_CONTEXT(self));
  code.mov(reg::rax, reinterpret_cast<Address>(dispatch));
  code.call(reg::rax);
}

// The way back after a helper that saved the extended state: every flag may have changed.
HostCode emit_full_return(x86::Emitter& code) {
  HostCode start = code.here();
  const x86::Mem extended = context_slot(offsetof(guest::Context, extended), 0);
  code.mov(MYLNA_CONTEXT(extended_saved), 0);
  code.mov(reg::eax, x86::host_cpu().xsave_components);
  code.xor_(reg::edx, reg::edx);
  x86::host_cpu().has_xsave ? code.xrstor64(extended) : code.fxrstor64(extended);
  code.push(MYLNA_CONTEXT(regs.rflags));
  code.popfq();
  restore_gprs_and_resume(code);
  return start;
}

// popf takes 20 cycles more than this.
void restore_arithmetic_flags(x86::Emitter& code) {
  code.mov(reg::rcx, MYLNA_CONTEXT(regs.rflags));
  code.test(reg::ecx, x86::kDirection | kAlignmentCheck);
  const auto usual = code.skip_if(Condition::kEqual);
  code.push(reg::rcx);
  code.popfq();
  code.land(usual);
  code.bt(reg::ecx, __builtin_ctz(x86::kOverflow));
  code.setc(reg::al);
  code.add(reg::al, INT8_MAX);
  code.mov(reg::ah, reg::cl);
  code.sahf();
}

}  // namespace

Trampolines::Trampolines(x86::Emitter& code, Dispatch dispatch, const Arena& records)
    : records_cell(code.here()) {
  code.raw(records.at<std::uint8_t>(0));
  code.raw(ImagePointer<void>::image_start());
  HostCode full_return = emit_full_return(code);

  helper = code.here();
  save_gprs(code);
  code.pushfq();
  code.pop(reg::rax);
  code.mov(MYLNA_CONTEXT(regs.rflags), reg::rax);
  // The runtime's own code bears neither. Programs flip the second to identify the processor.
  code.test(reg::eax, x86::kDirection | kAlignmentCheck);
  const auto usual = code.skip_if(Condition::kEqual);
  code.and_(reg::eax, ~(x86::kDirection | kAlignmentCheck));
  code.push(reg::rax);
  code.popfq();
  code.land(usual);
  for (int index = 0; index < 16; ++index) code.movaps(saved_xmm(index), asmjit::x86::xmm(index));
  HostCode dispatching = code.here();
  call_dispatch(code, dispatch);
  code.cmp(MYLNA_CONTEXT(extended_saved), 0);
  code.jump_if(Condition::kNotEqual, full_return);
  for (int index = 0; index < 16; ++index) code.movaps(asmjit::x86::xmm(index), saved_xmm(index));
  restore_arithmetic_flags(code);
  restore_gprs_and_resume(code);

  function_done = code.here();
  code.mov(MYLNA_CONTEXT(site), kHelperDone);
  call_dispatch(code, dispatch);
  HostCode function_return = code.here();
  code.cmp(MYLNA_CONTEXT(extended_saved), 0);
  code.jump_if(Condition::kNotEqual, full_return);
  restore_gprs_and_resume(code);

  escape = code.here();
  code.mov(reg::rsp, MYLNA_CONTEXT(host_sp));
  if (x86::host_cpu().has_avx) code.vzeroupper();
  code.jump(function_return);

  const auto special = [&](SpecialSite site) {
    HostCode start = code.here();
    const x86::Gpr scratch = site == kUnknownJump ? kJumpScratch : guest::kFrameRegister;
    if (site == kUnknownJump || site == kUnknownCall) code.mov(x86::gpr(scratch), spill_slot(scratch));
    code.mov(MYLNA_CONTEXT(site), site);
    code.jump(helper);
    return start;
  };
  interrupted = special(kInterrupted);
  unknown_return = special(kUnknownReturn);
  unknown_jump = special(kUnknownJump);
  unknown_call = special(kUnknownCall);

  enter = reinterpret_cast<void (*)()>(code.here());
  code.and_(reg::rsp, -16);
  code.mov(MYLNA_CONTEXT(host_sp), reg::rsp);
  code.mov(MYLNA_CONTEXT(site), kInterrupted);
  code.jump(dispatching);
}

// Inline, so that each site has branches of its own for the predictor: malloc and memcpy come this way.
HostCode Trampolines::emit_function_call(x86::Emitter& code, Address pc, std::uint32_t site) const {
  code.mov(MYLNA_CONTEXT(site), site);  // for a debugger that stops at an error
  save_gprs(code);
  code.mov(MYLNA_CONTEXT(regs.rflags), 0x202);
  code.mov(reg::rax, pc);
  code.mov(MYLNA_CONTEXT(regs.rip), reg::rax);
  code.lea(reg::rbx, asmjit::x86::ptr(reg::rip));
  HostCode resume_field = code.here() - sizeof(std::int32_t);
  code.mov(MYLNA_CONTEXT(resume), reg::rbx);
  code.mov(reg::rdi, MYLNA_CONTEXT(self));
  code.mov(reg::rsi, asmjit::x86::ptr(reg::rip));
  x86::Emitter::set_target(code.here() - sizeof(std::int32_t), records_cell);
  code.lea(reg::rsi, x86::at(x86::kRsi, static_cast<std::int32_t>(site)));
  code.movsxd(reg::rax, x86::at(x86::kRsi, offsetof(tool::Site, helper), 4));
  code.add(reg::rax, asmjit::x86::ptr(reg::rip));
  x86::Emitter::set_target(code.here() - sizeof(std::int32_t), records_cell + sizeof(Address));
  code.call(reg::rax);
  code.cmp(MYLNA_CONTEXT(resume), reg::rbx);
  code.jump_if(Condition::kNotEqual, function_done);
  code.cmp(MYLNA_CONTEXT(extended_saved), 0);
  code.jump_if(Condition::kNotEqual, function_done);
  // The helper has kept the others.
  for (int index = 0; index <= x86::kR11; ++index) {
    if (index != x86::kRbp) code.mov(x86::gpr(index), saved_gpr(index));
  }
  x86::Emitter::set_target(resume_field, code.here());
  return code.here();
}

}  // namespace mylna::translate
