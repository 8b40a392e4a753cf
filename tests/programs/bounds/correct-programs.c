// Correct code that a naive check of bounds would fault.
// BUILD: {gcc,clang} {-O0,-O1,-O2,-O3,-Os}
// BUILD: {gcc,clang} {-O0,-O2} -gdwarf-4 -fno-pie -no-pie -fstack-protector-strong
#include "support.h"

#include "correct/biased-base-optimised.h"
#include "correct/biased-base-unoptimised.h"
#include "correct/generous-limits.h"
#include "correct/linker-set.h"
#include "correct/members-and-tails.h"
#include "correct/merged-and-widened-accesses.h"
#include "correct/one-instruction-many-arrays.h"
#include "correct/one-past-the-end.h"
#include "correct/shared-stack-slot.h"

int main(void) {
  biased_base_optimised();
  biased_base_unoptimised();
  generous_limits();
  linker_set();
  members_and_tails();
  merged_and_widened_accesses();
  one_instruction_many_arrays();
  one_past_the_end();
  shared_stack_slot();
  return 0;
}
