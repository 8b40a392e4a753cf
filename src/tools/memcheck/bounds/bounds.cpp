#include "tools/memcheck/bounds/bounds.h"

#include <algorithm>
#include <map>

#include "toolkit/heap/allocator_functions.h"
#include "tools/memcheck/bounds/checks/filling_calls.h"
#include "tools/memcheck/bounds/checks/sites.h"
#include "tools/memcheck/checker.h"

namespace mylna::memcheck::bounds {
namespace {

// A function's code lies in one piece or a few, each with a record of its own in .eh_frame.
struct Piece {
  const CheckedModule* module;
  std::vector<Site> sites;  // by address
};

void plan_function(CheckedModule& module, Range code, std::map<Address, Piece>& pieces) {
  pieces.insert_or_assign(code.start, Piece{&module});
  const auto function = FunctionCode::read(module, code);
  if (!function) return;
  std::vector<Site> sites;
  // Where two rules find one error, the index names the array more surely.
  plan_plain_accesses(*function, module, sites);
  plan_walks(*function, module, sites);
  plan_repeated_strings(*function, sites);
  plan_alloca_calls(*function, sites);
  plan_escapes(*function, sites);
  std::ranges::stable_sort(sites, {}, &Site::pc);
  for (const Range range : function->pieces) {
    const auto known = pieces.find(range.start);
    // Code that runs already is another function's too, and has none of these sites.
    if (range != code && known != pieces.end() && known->second.module == &module) return;
  }
  for (const Range range : function->pieces) {
    Piece& piece = pieces.insert_or_assign(range.start, Piece{&module}).first->second;
    std::ranges::copy_if(sites, std::back_inserter(piece.sites),
                         [range](const Site& site) { return range.contains(site.pc); });
  }
}

std::span<const Site> sites_around(CheckedModule& module, Address pc) {
  static auto& pieces = *new std::map<Address, Piece>;
  const auto code = module.function_at(pc);
  if (!code) return {};
  if (const auto known = pieces.find(code->start); known == pieces.end() || known->second.module != &module)
    plan_function(module, *code, pieces);
  return pieces.at(code->start).sites;
}

}  // namespace

void note_module(const guest::Module& module, const debuginfo::ElfImage& image) {
  using Role = guest::Module::Role;
  if (module.role == Role::kOurs || module.role == Role::kInterpreter) return;
  const bool is_c_library = toolkit::is_c_library(module, image);
  if (is_c_library && checker().options.check_bounds) note_filling_functions(module, image);
  if (!is_c_library || module.role == Role::kProgram) add_checked_module(module, image);
}

void forget_module(const guest::Module& module) { remove_checked_module(module); }

bool has_variables(Address pc) {
  const CheckedModule* module = checked_module_at(pc);
  return module != nullptr && module->has_variables;
}

void instrument(ir::Region& region, ir::Block block) {
  if (!checker().options.check_bounds) return;
  instrument_filling_calls(region, block.front());
  CheckedModule* module = checked_module_at(block.front().pc);
  if (module == nullptr || !module->has_variables || module->is_stub(block.front().pc)) return;
  const std::span<const Site> sites = sites_around(*module, block.front().pc);
  for (const x86::Instruction& instruction : block) {
    auto site = std::ranges::lower_bound(sites, instruction.pc, {}, &Site::pc);
    for (; site != sites.end() && site->pc == instruction.pc; ++site) site->add_code(region, instruction);
  }
}

bool is_rerun(Address pc, Address address, tool::Version version) {
  struct Access {
    Address pc, address;
  };
  static thread_local Access begun_fast;
  const bool is_same = begun_fast.pc == pc && begun_fast.address == address;
  const bool is_second = version == tool::Version::kSecond;
  begun_fast = is_second ? Access{} : Access{pc, address};
  return is_same && is_second;
}

}  // namespace mylna::memcheck::bounds
