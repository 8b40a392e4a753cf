#pragma once

#include "guest/vector_state.h"
#include "tool/typed_helper.h"
#include "tools/memcheck/checker.h"
#include "tools/memcheck/rules/plan.h"

// Atomic words that are partly undefined, such as a tag beside an unset payload.
//
// A word's shadow and its value are written one after the other, so a thread can find the shadow of one store
// with the value of another. Once there are threads, a store of such a word first leaves a witness: its
// undefined bits, and what its defined bits hold. A load reads the value before the shadow, and a value that
// contradicts the shadow's witness is another store's and counts as defined. Read-modify-write instructions
// also take a lock, so that none loses another's change to the shadow.
namespace mylna::memcheck::shared_words {

using guest::VectorBytes;

// Whether a program may count on the access being atomic, if it is aligned.
bool may_be_atomic(const x86::Instruction& instruction);
// In one access. The word is aligned and mapped.
VectorBytes read(const std::uint8_t* word, int size);

// The undefined bits of `value`, which has just been read from the word. Nothing if some shadow is reserved.
std::optional<VectorBytes> load(guest::Thread& thread, Range word, const VectorBytes& value);
// The shadow's side of the instruction's store. False, with nothing done, if some shadow is reserved.
bool store(guest::Thread& thread, const x86::Instruction& instruction, Range word,
           const VectorBytes& undefined);
// Runs a plain load with `value` for the memory's, which may have changed since. Does nothing for another.
void complete_load(guest::Thread& thread, const x86::Instruction& instruction, const VectorBytes& value);

// The helpers before and after an atomic instruction.
void begin_atomic(tool::LeafCall call, const Checker& checker, const Plan& plan);
void end_atomic(tool::LeafCall call, const x86::Instruction& instruction);
// Also for when the instruction has faulted.
void unlock_word();

}  // namespace mylna::memcheck::shared_words
