// What the generators share.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#define REQUIRE(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s is false\n", __LINE__, #condition), _exit(1)))

// SplitMix64.
static inline uint64_t next_random(uint64_t* state) {
  uint64_t bits = *state += 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

static inline unsigned below(uint64_t* state, unsigned limit) { return next_random(state) % limit; }

static inline uint64_t mix(uint64_t sum, uint64_t value) {
  sum ^= value;
  return next_random(&sum);
}
