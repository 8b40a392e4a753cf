// Threads exchange tagged values, the empty one with an unset payload, and use only full ones.
// BUILD: {gcc,clang} {-O2,-O0}
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "support.h"

enum { kRounds = 30000, kFull = 1 };
enum Way { kExchange, kRelease, kCompareAndSwap, kWays };

static uint64_t empty;
static enum Way way;

// The tag is the upper half.
static void use(uint64_t seen) {
  if (OPAQUE((uint32_t)(seen >> 32)) == kFull) CHECK(OPAQUE((uint32_t)seen) == 7);
}

static void put(_Atomic uint64_t* word, uint64_t value) {
  if (way == kExchange) {
    use(atomic_exchange(word, value));
  } else if (way == kRelease) {
    atomic_store_explicit(word, value, memory_order_release);
  } else {
    uint64_t old = atomic_load(word);
    while (!atomic_compare_exchange_weak(word, &old, value)) use(old);
  }
}

static void* write_and_read(void* word) {
  for (int round = 0; round < kRounds; round++) {
    put(word, round % 2 == 0 ? empty : (uint64_t)kFull << 32 | 7);
    use(atomic_load_explicit((_Atomic uint64_t*)word, memory_order_acquire));
  }
  return NULL;
}

// Each thread sets its own bits in a fresh bitmap, and tests only those.
static _Atomic uint64_t* bitmap;
static atomic_int started;

static void* set_bits(void* parity) {
  for (++started; started < 2;) sched_yield();
  for (size_t bit = (size_t)parity; bit < kRounds; bit += 2) atomic_fetch_or(&bitmap[bit / 64], 1UL << bit % 64);
  for (size_t bit = (size_t)parity; bit < kRounds; bit += 2) CHECK(bitmap[bit / 64] >> bit % 64 & 1);
  return NULL;
}

// The other thread's bit happens to be set already, so the exchange succeeds on a value loaded before it.
static void* set_low_bit(void* word) {
  atomic_fetch_or((_Atomic uint64_t*)word, 1);
  return NULL;
}

static void set_bit_after_other_thread(void) {
  pthread_t other;
  _Atomic uint64_t word = ~undefined();
  uint64_t old = atomic_load(&word);
  pthread_create(&other, NULL, set_low_bit, &word);
  pthread_join(other, NULL);
  while (!atomic_compare_exchange_strong(&word, &old, old | 2)) continue;
  CHECK((word & 3) == 3);
}

int main(void) {
  pthread_t other;
  empty = blur(0, UINT32_MAX);
  for (way = 0; way < kWays; way++) {
    _Atomic uint64_t word = empty;
    pthread_create(&other, NULL, write_and_read, &word);
    write_and_read(&word);
    pthread_join(other, NULL);
  }
  bitmap = malloc(kRounds / 8 + 8);
  pthread_create(&other, NULL, set_bits, (void*)1);
  set_bits(NULL);
  pthread_join(other, NULL);
  free(bitmap);
  set_bit_after_other_thread();
  return 0;
}
