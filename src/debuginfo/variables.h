#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/address.h"

// What debug information says of variables. Addresses are those of the process.
namespace mylna::debuginfo {

// A variable that lies at one place for all of its life.
struct Variable {
  // What `offset` counts from. The frame's address is the caller's stack pointer before the call; the two
  // registers have the values that the prologue gives them.
  enum class Base : std::uint8_t { kAbsolute, kFrameAddress, kRbp, kRsp };
  enum class Shape : std::uint8_t { kScalar, kArray, kRecord };

  struct Layout {
    std::int64_t offset = 0;
    std::uint64_t size = 0;  // of one element, if the length varies
    // An array whose length varies: `offset` is that of a pointer to it, and this that of its length, which
    // is stored less `length_bias`.
    std::int64_t length_offset = 0;
    std::uint8_t length_bias = 0;
    bool length_varies = false;
    Base base = Base::kAbsolute;
    Shape shape = Shape::kScalar;
    bool is_inlined = false;        // it is of a function that was inlined
    bool may_have_cleanup = false;  // it is or holds a class's object, whose destructor runs after its block
  };

  Layout layout;
  std::string name;
  std::string declaration;  // as C has it: `char name[16]`
  std::string file;         // without a directory
  int line = 0;
  std::vector<Range> scope;  // the code of its block; empty if that is the whole function

  bool is_in_scope(Address pc) const {
    for (const Range range : scope) {
      if (range.contains(pc)) return true;
    }
    return scope.empty();
  }
};

// A real function's frame, with the variables of those that are inlined into it.
struct FunctionVariables {
  enum class Compiler : std::uint8_t { kOther, kGcc, kClang };

  struct Traits {
    Address entry = 0;
    Compiler compiler = Compiler::kOther;
    bool is_c = false;
    bool is_unoptimised = false;  // for certain
    bool has_nested_functions = false;
  };

  Traits traits;
  std::vector<Variable> variables;
};

// A byte of a variable.
struct Place {
  Variable variable;
  std::string path;          // to the innermost member or element that holds it: `.points[2].x`, or nothing
  std::uint64_t offset = 0;  // within that
  bool is_atomic = false;    // that, or something that it is part of, is `_Atomic` or a std::atomic
};

// The source of one instruction.
struct SourceText {
  static constexpr int kNearbyLines = 5;

  // The line of each frame, the innermost first. One that cannot be read is empty.
  std::vector<std::string> lines;
  int column = 0;                   // in the first, from 1; 0 if it is not known
  std::vector<std::string> nearby;  // the first, with so many lines on each side
};

}  // namespace mylna::debuginfo
