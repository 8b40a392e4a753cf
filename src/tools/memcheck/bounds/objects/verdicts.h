#pragma once

#include "tools/memcheck/bounds/objects/objects.h"

// Whether accesses that began in an object are in error, and saying so. These use libraries.
namespace mylna::memcheck::bounds {

// Cheap: false if the bytes are in order for certain. It uses no library.
inline bool may_stray(const Object& object, Range touched) {
  return object.kind != Object::Kind::kUnknown &&
         (object.kind == Object::Kind::kDeadLocal || !object.extent.contains(touched));
}

// The first of the bytes that is certainly not the object's.
std::optional<Address> first_stray(const Object& object, Range touched);
// Null unless it is a local or a global that the debug information describes.
const debuginfo::Variable* variable_of(const Object& object);

// `shown` is the access in the headline. What a read finds in `touched` becomes defined, so that one error
// leads to no others. `callee` is a function to show on top of the stack.
struct Stray {
  Range shown;
  Range touched;
  bool is_write;
  Address callee = 0;
  Address pointer_load = 0;  // the instruction that fetched a dangling pointer
};
void report_stray(guest::Thread& thread, const Object& object, const Stray& stray);
void report_stray(guest::Thread& thread, const Stray& stray, const std::function<std::string()>& describe);

// Whether the instruction at the thread's rip is the load of a conservative collector, which walks across
// objects on purpose.
bool is_stack_scan(guest::Thread& thread, const Object& start, Address address);
bool holds_registers(const debuginfo::Variable& variable);

}  // namespace mylna::memcheck::bounds
