// How Lowering branches.

#include <cstring>

#include "translate/backend/lowering.h"

namespace mylna::translate {

using x86::Condition;
using x86::HostCode;
using TargetKind = ir::Target::Kind;

// Whether one jump leads there from the present state.
bool Lowering::is_ready_for(ir::Label label) {
  const ir::Target& target = region_.target(label);
  if (target.kind == TargetKind::kExit) return out_.scratch().empty();
  LabelState& state = state_of(label);
  if (!std::exchange(state.is_reached, true)) {
    state.scratch = out_.scratch();
    if (target.kind != TargetKind::kInline) rare_labels_.push_back(label);
    if (target.kind == TargetKind::kLazy)
      state.lazy = &out_.make_lazy_code(target.generator, region_.instructions()[index_],
                                        out_.scratch().flags || keeps_flags());
  }
  return state.scratch == out_.scratch();
}

void Lowering::branch(Condition condition, ir::Label label) {
  const ir::Target& target = region_.target(label);
  if (target.kind == TargetKind::kExit) return out_.leave_if(condition, target.pc, target.version);
  LabelState& state = state_of(label);
  const auto jump_if = [&](Condition when) {
    if (state.lazy != nullptr) return out_.branch_lazily_if(when, *state.lazy);
    if (state.position != nullptr) return void(code_.jump_if(when, state.position));
    HostCode field = code_.jump_if(when, code_.here());
    x86::Emitter::set_target(field, state.last_jump != nullptr ? state.last_jump : field);
    state.last_jump = field;
  };
  if (is_ready_for(label)) return jump_if(condition);
  out_.divert_if(condition, [&] {
    out_.conform(state.scratch);
    jump_if(Condition::kAlways);
  });
}

void Lowering::bind(ir::Label label) {
  LabelState& state = state_of(label);
  if (!std::exchange(state.is_reached, true)) state.scratch = out_.scratch();
  std::exchange(is_reachable_, true) ? out_.conform(state.scratch) : out_.assume(state.scratch);
  state.position = code_.here();
  for (HostCode field = state.last_jump; field != nullptr;) {
    std::int32_t distance = 0;
    std::memcpy(&distance, field, sizeof distance);
    HostCode earlier = field + sizeof distance + distance;
    x86::Emitter::set_target(field, state.position);
    field = earlier != field ? earlier : nullptr;
  }
}

void Lowering::lower_rare_code() {
  // The list grows meanwhile.
  for (std::size_t next = 0; next < rare_labels_.size(); ++next) {  // NOLINT(modernize-loop-convert)
    const ir::Label label = rare_labels_[next];
    const ir::Target& target = region_.target(label);
    if (target.kind != TargetKind::kOutOfLine) continue;
    out_.out_of_line([&] {
      is_reachable_ = false;
      bind(label);
      lower_list(target.operations.first);
      if (is_reachable_) branch(Condition::kAlways, target.resume);
    });
  }
  for (const ir::Label label : rare_labels_) {
    LazyCode* lazy = state_of(label).lazy;
    if (lazy == nullptr) continue;
    const LabelState& resume = state_of(region_.target(label).resume);
    require(resume.position != nullptr, "lazy code goes on at a label that is not bound");
    lazy->after = out_.cache_.offset_of(resume.position);
    lazy->scratch_after = resume.scratch;
  }
  rare_labels_.clear();
}

}  // namespace mylna::translate
