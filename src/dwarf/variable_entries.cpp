#include "dwarf/variable_entries.h"

#include <dwarf.h>

#include <string_view>

#include "dwarf/types.h"

namespace mylna::dwarf {
namespace {

using debuginfo::FunctionVariables;
using debuginfo::Variable;
using Base = Variable::Base;
using Compiler = FunctionVariables::Compiler;
using Expression = std::span<const Dwarf_Op>;

// Empty for a list of locations.
Expression expression_of(Dwarf_Die& entry, unsigned attribute_name) {
  Dwarf_Attribute attribute;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  Dwarf_Block block;
  if (dwarf_attr(&entry, attribute_name, &attribute) == nullptr || dwarf_formblock(&attribute, &block) != 0 ||
      dwarf_getlocation(&attribute, &operations, &count) != 0)
    return {};
  return {operations, count};
}

// Even without optimisation, clang keeps the pointer to an array of varying length in a register for a while.
Expression spilled_pointer_of(Dwarf_Die& entry) {
  Dwarf_Attribute list;
  Dwarf_Addr base = 0;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  Range code;
  if (dwarf_attr(&entry, DW_AT_location, &list) == nullptr) return {};
  for (std::ptrdiff_t at = 0;
       (at = dwarf_getlocations(&list, at, &base, &code.start, &code.end, &operations, &count)) > 0;) {
    if (count == 2 && operations[1].atom == DW_OP_deref) return {operations, count};
  }
  return {};
}

Variable describe_entry(Dwarf_Die entry) {
  Variable variable{.name = entry_name(entry)};
  const auto type = type_of(entry);
  variable.declaration = spell_declaration(type, variable.name);
  dwarf_decl_line(&entry, &variable.line);
  // Not dwarf_decl_file, which takes DWARF 5's file 0 for none.
  Dwarf_Attribute attribute;
  Dwarf_Word index = 0;
  Dwarf_Die unit;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr_integrate(&entry, DW_AT_decl_file, &attribute), &index) == 0 &&
      dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) != nullptr &&
      dwarf_getsrcfiles(&unit, &files, nullptr) == 0) {
    const char* path = dwarf_filesrc(files, index, nullptr, nullptr);
    const std::string_view name = path != nullptr ? path : "";
    variable.file = name.substr(name.rfind('/') + 1);
  }
  if (type) {
    variable.layout.size = size_of_type(*type);
    variable.layout.shape = shape_of_type(*type);
    variable.layout.may_have_cleanup = holds_record(*type);
  }
  return variable;
}

// gcc records its switches. Of several -O the last counts.
bool says_unoptimised(std::string_view producer) {
  const std::size_t level = producer.rfind(" -O");
  if (level == std::string_view::npos) return producer.find(" -") != std::string_view::npos;
  return producer.substr(level).starts_with(" -O0");
}

class FrameReader {
 public:
  FrameReader(FunctionEntry function, Address bias) : function_(function), bias_(bias) {}

  FrameEntries read() {
    FunctionVariables::Traits& traits = result_.frame.traits;
    Dwarf_Attribute attribute;
    const char* text = dwarf_formstring(dwarf_attr(&function_.unit, DW_AT_producer, &attribute));
    const std::string_view producer = text != nullptr ? text : "";
    traits.entry = function_.start + bias_;
    traits.is_c = is_c_unit(function_.unit);
    // rustc calls itself "clang LLVM".
    traits.compiler = producer.starts_with("GNU C")                              ? Compiler::kGcc
                      : producer.find("clang version") != std::string_view::npos ? Compiler::kClang
                                                                                 : Compiler::kOther;
    const Expression base = expression_of(function_.function, DW_AT_frame_base);
    const int operation = base.size() == 1 ? base[0].atom : 0;
    if (operation == DW_OP_call_frame_cfa) frame_base_ = Base::kFrameAddress;
    if (operation == DW_OP_reg6) frame_base_ = Base::kRbp;
    if (operation == DW_OP_reg7) frame_base_ = Base::kRsp;
    collect(function_.function, {}, false, 0);
    // clang describes calls only where it optimises.
    const bool describes_calls = dwarf_hasattr(&function_.function, DW_AT_call_all_calls) != 0 ||
                                 dwarf_hasattr(&function_.function, DW_AT_GNU_all_call_sites) != 0;
    traits.is_unoptimised =
        !has_moving_variables_ &&
        (traits.compiler == Compiler::kGcc ? says_unoptimised(producer)
                                           : traits.compiler == Compiler::kClang && !describes_calls);
    return std::move(result_);
  }

 private:
  bool locate(const Dwarf_Op& operation, Base& base, std::int64_t& offset) const {
    offset = static_cast<std::int64_t>(operation.number);
    base = operation.atom == DW_OP_fbreg   ? frame_base_
           : operation.atom == DW_OP_breg6 ? Base::kRbp
           : operation.atom == DW_OP_breg7 ? Base::kRsp
                                           : Base::kAbsolute;
    return base != Base::kAbsolute;
  }

  // gcc keeps such an array's last index in the frame, and clang a variable with its length.
  bool read_varying_length(Dwarf_Die entry, Variable::Layout& layout) const {
    auto array = plain_type(type_of(entry));
    Dwarf_Die range;
    Dwarf_Die next;
    if (!array || dwarf_tag(&*array) != DW_TAG_array_type || dwarf_child(&*array, &range) != 0 ||
        dwarf_siblingof(&range, &next) == 0)
      return false;
    const Expression last = expression_of(range, DW_AT_upper_bound);
    const bool has_last = last.size() == 2 && last[1].atom == DW_OP_deref;
    const Expression length = has_last                     ? last.first(1)
                              : follow(range, DW_AT_count) ? expression_of(range, DW_AT_location)
                                                           : Expression{};
    Base base{};
    const auto element = type_of(*array);
    layout.size = element ? size_of_type(*element) : 0;
    layout.length_bias = has_last ? 1 : 0;
    layout.length_varies = true;
    return length.size() == 1 && locate(length[0], base, layout.length_offset) && base == layout.base;
  }

  void add(Dwarf_Die& entry, const std::vector<Range>& scope, bool is_inlined) {
    Expression location = expression_of(entry, DW_AT_location);
    if (location.empty() && dwarf_hasattr(&entry, DW_AT_location) != 0) {
      const auto type = type_of(entry);
      const Variable::Shape shape = type ? shape_of_type(*type) : Variable::Shape::kScalar;
      has_moving_variables_ |= shape == Variable::Shape::kScalar;
      if (shape == Variable::Shape::kArray) location = spilled_pointer_of(entry);
    }
    const bool is_indirect = location.size() == 2 && location[1].atom == DW_OP_deref;
    Base base{};
    std::int64_t offset = 0;
    if ((location.size() != 1 && !is_indirect) || !locate(location[0], base, offset)) return;
    Variable variable = describe_entry(entry);
    variable.layout.base = base;
    variable.layout.offset = offset;
    variable.layout.is_inlined = is_inlined;
    variable.layout.may_have_cleanup &= !result_.frame.traits.is_c;
    variable.scope = scope;
    if ((is_indirect && !read_varying_length(entry, variable.layout)) || variable.layout.size == 0) return;
    result_.frame.variables.push_back(std::move(variable));
    result_.entries.push_back(entry);
  }

  void collect(Dwarf_Die& block, const std::vector<Range>& scope, bool is_inlined, int depth) {
    if (depth > kMaxDieDepth) return;
    for_each_child(block, [&](Dwarf_Die& child) {
      const int tag = dwarf_tag(&child);
      if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) return add(child, scope, is_inlined);
      if (tag == DW_TAG_subprogram && dwarf_hasattr(&child, DW_AT_declaration) == 0)
        result_.frame.traits.has_nested_functions = true;
      if (tag != DW_TAG_lexical_block && tag != DW_TAG_inlined_subroutine) return;
      std::vector<Range> inner;
      for_each_range(child, function_.packaged, [&](Range range) {
        inner.push_back({range.start + bias_, range.end + bias_});
      });
      if (inner.empty()) inner.emplace_back();  // it has no code
      collect(child, inner, is_inlined || tag == DW_TAG_inlined_subroutine, depth + 1);
    });
  }

  FunctionEntry function_;
  Address bias_;
  Base frame_base_ = Base::kAbsolute;
  bool has_moving_variables_ = false;
  FrameEntries result_;
};

std::optional<Address> fixed_address_of(Dwarf_Die& entry) {
  const Expression location = expression_of(entry, DW_AT_location);
  if (location.size() != 1) return std::nullopt;
  if (location[0].atom == DW_OP_addr) return location[0].number;
  Dwarf_Attribute whole;
  Dwarf_Attribute indexed;
  Dwarf_Addr address = 0;
  if ((location[0].atom != DW_OP_addrx && location[0].atom != DW_OP_GNU_addr_index) ||
      dwarf_getlocation_attr(dwarf_attr(&entry, DW_AT_location, &whole), location.data(), &indexed) != 0 ||
      dwarf_formaddr(&indexed, &address) != 0)
    return std::nullopt;
  return address;
}

}  // namespace

std::optional<FrameEntries> read_frame_entries(FunctionEntry function, Address bias) {
  const int language = dwarf_srclang(&function.unit);
  if (language == DW_LANG_Go || language == DW_LANG_Mips_Assembler || language == DW_LANG_OCaml ||
      language == DW_LANG_Haskell)
    return std::nullopt;
  return FrameReader(function, bias).read();
}

debuginfo::Place place_in(Variable variable, Dwarf_Die entry, std::uint64_t offset) {
  debuginfo::Place place{.variable = std::move(variable), .offset = offset};
  if (const auto type = type_of(entry)) descend_to_member(*type, place);
  return place;
}

GlobalVariables::GlobalVariables(Dwarf* dwarf) {
  Dwarf_Die root;
  Dwarf_Die split;
  std::uint8_t type = 0;
  for (Dwarf_CU* unit = nullptr; dwarf_get_units(dwarf, unit, &unit, nullptr, &type, &root, &split) == 0;) {
    if (type == DW_UT_compile || type == DW_UT_partial) collect(root, 0);
    if (type == DW_UT_skeleton && split.addr != nullptr) collect(split, 0);
  }
  std::ranges::stable_sort(globals_, {}, &Global::start);
}

void GlobalVariables::collect(Dwarf_Die& scope, int depth) {
  if (depth > kMaxDieDepth) return;
  for_each_child(scope, [&](Dwarf_Die& child) {
    switch (dwarf_tag(&child)) {
      case DW_TAG_variable:
        if (const auto address = fixed_address_of(child)) globals_.push_back({*address, child});
        break;
      case DW_TAG_namespace:
      case DW_TAG_module:
      case DW_TAG_common_block:
      case DW_TAG_subprogram:
      case DW_TAG_lexical_block: collect(child, depth + 1); break;
      default: break;
    }
  });
}

std::optional<debuginfo::Place> GlobalVariables::place_at(Address address, Address bias) const {
  const auto after = std::ranges::upper_bound(globals_, address - bias, {}, &Global::start);
  if (after == globals_.begin()) return std::nullopt;
  const Global& global = after[-1];
  Variable variable = describe_entry(global.entry);
  variable.layout.offset = static_cast<std::int64_t>(global.start + bias);
  const std::uint64_t offset = address - bias - global.start;
  if (variable.name.empty() || (offset != 0 && offset >= variable.layout.size)) return std::nullopt;
  return place_in(std::move(variable), global.entry, offset);
}

}  // namespace mylna::dwarf
