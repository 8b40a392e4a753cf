// Runs seeded threaded programs under the race detector, each either free of races by construction or with
// one that is planted, and counts the errors of each.
//
//   mylna --tool=helgrind --error-limit=no --log-file=log races FIRST_SEED COUNT [PERCENT_TO_FIND]
//
// A program is one list of steps, which are dealt out to its threads. A thread waits only for steps earlier
// in the list, so no schedule deadlocks. Its variables lie side by side, whatever guards them.

#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <valgrind/valgrind.h>

#include "random.h"

enum { kMostThreads = 6, kMostSteps = 400, kVariables = 24, kLocks = 4, kChannels = 24, kArenaBytes = 2048 };
enum { kFutexWait = 128, kFutexWake = 129 };

enum LockKind {
  kMutex,
  kTriedMutex,
  kSpinLock,
  kRwlock,
  kSemaphore,
  kExchange,
  kTicket,
  kFutexLock,
  kLockKinds
};
struct Lock {
  enum LockKind kind;
  pthread_mutex_t mutex;
  pthread_spinlock_t spin;
  pthread_rwlock_t rwlock;
  sem_t semaphore;
  atomic_int word, next_ticket;
};

enum ChannelKind { kFlag, kCounter, kPointer, kPipe, kEventFd, kSocket, kPost, kCondition, kChannelKinds };
struct Channel {
  enum ChannelKind kind;
  atomic_int raised;
  bool is_sent;
  _Atomic(long*) message;
  int ends[2];
  sem_t semaphore;
  pthread_mutex_t mutex;
  pthread_cond_t condition;
};

// A variable that is kOwned has one owner at a time, or any number of readers between two barriers.
enum Discipline { kLocked, kOwned, kConstant };
enum { kEveryone = -1 };
struct Variable {
  int offset, size;
  enum Discipline discipline;
  int lock, owner;
};

enum Action {
  kRead,
  kWrite,
  kInChild,
  kAcquire,
  kRelease,
  kSend,
  kReceive,
  kBarrier,
  kMeet,
  kYield,
  kScratch
};
struct Step {
  enum Action action;
  int thread, object;
  bool is_shared;
  int style;
};

struct Program {
  int threads, step_count, channel_count;
  unsigned char* arena;
  struct Step steps[kMostSteps];
  struct Variable variables[kVariables];
  struct Lock locks[kLocks + 2];  // the last two are for the planted race
  struct Channel channels[kChannels];
  pthread_barrier_t barrier, meeting;
};
static struct Program* program;

static void lock(struct Lock* it, bool is_shared) {
  int expected = 0;
  switch (it->kind) {
    case kMutex: pthread_mutex_lock(&it->mutex); break;
    case kTriedMutex:
      while (pthread_mutex_trylock(&it->mutex) != 0) sched_yield();
      break;
    case kSpinLock:
      while (pthread_spin_trylock(&it->spin) != 0) sched_yield();
      break;
    case kRwlock: is_shared ? pthread_rwlock_rdlock(&it->rwlock) : pthread_rwlock_wrlock(&it->rwlock); break;
    case kSemaphore: sem_wait(&it->semaphore); break;
    case kExchange:
      while (atomic_exchange_explicit(&it->word, 1, memory_order_acquire) != 0) sched_yield();
      break;
    case kTicket:
      expected = atomic_fetch_add_explicit(&it->next_ticket, 1, memory_order_relaxed);
      while (atomic_load_explicit(&it->word, memory_order_acquire) != expected) sched_yield();
      break;
    default:
      if (atomic_compare_exchange_strong(&it->word, &expected, 1)) break;
      while (atomic_exchange(&it->word, 2) != 0) syscall(SYS_futex, &it->word, kFutexWait, 2, NULL);
  }
}

static void unlock(struct Lock* it) {
  switch (it->kind) {
    case kMutex:
    case kTriedMutex: pthread_mutex_unlock(&it->mutex); break;
    case kSpinLock: pthread_spin_unlock(&it->spin); break;
    case kRwlock: pthread_rwlock_unlock(&it->rwlock); break;
    case kSemaphore: sem_post(&it->semaphore); break;
    case kExchange: atomic_store_explicit(&it->word, 0, memory_order_release); break;
    case kTicket: {
      const int next = atomic_load_explicit(&it->word, memory_order_relaxed) + 1;
      atomic_store_explicit(&it->word, next, memory_order_release);
      break;
    }
    default:
      if (atomic_exchange(&it->word, 0) == 2) syscall(SYS_futex, &it->word, kFutexWake, 1);
  }
}

static void send_on(struct Channel* it) {
  const uint64_t one = 1;
  switch (it->kind) {
    case kFlag: atomic_store_explicit(&it->raised, 1, memory_order_release); break;
    case kCounter: atomic_fetch_add(&it->raised, 1); break;
    case kPointer: {
      long* const block = malloc(3 * sizeof *block);
      block[1] = 1;
      atomic_store_explicit(&it->message, block, memory_order_release);
      break;
    }
    case kPost: sem_post(&it->semaphore); break;
    case kCondition:
      pthread_mutex_lock(&it->mutex);
      it->is_sent = true;
      pthread_cond_signal(&it->condition);
      pthread_mutex_unlock(&it->mutex);
      break;
    default:
      if (write(it->ends[1], &one, sizeof one) != sizeof one) abort();
  }
}

static void receive_on(struct Channel* it) {
  uint64_t count = 0;
  long* block = NULL;
  switch (it->kind) {
    case kFlag:
    case kCounter:
      while (atomic_load_explicit(&it->raised, memory_order_acquire) == 0) sched_yield();
      break;
    case kPointer:
      while ((block = atomic_load_explicit(&it->message, memory_order_acquire)) == NULL) sched_yield();
      if (block[1] != 1) abort();
      free(block);
      break;
    case kPost: sem_wait(&it->semaphore); break;
    case kCondition:
      pthread_mutex_lock(&it->mutex);
      while (!it->is_sent) pthread_cond_wait(&it->condition, &it->mutex);
      pthread_mutex_unlock(&it->mutex);
      break;
    default:
      if (read(it->ends[0], &count, sizeof count) != sizeof count) abort();
  }
}

typedef uint64_t Pair __attribute__((vector_size(16), aligned(1)));
typedef uint64_t Unaligned __attribute__((aligned(1)));
#define TOUCH(Type)                        \
  if (step->action == kRead) {             \
    const Type seen = *(volatile Type*)at; \
    (void)seen;                            \
  } else if (step->style % 2 == 0) {       \
    *(volatile Type*)at = (Type){1};       \
  } else {                                 \
    *(volatile Type*)at += (Type){1};      \
  }                                        \
  break

static void* touch(void* argument) {
  const struct Step* const step = argument;
  const struct Variable* const variable = &program->variables[step->object];
  unsigned char* const at = program->arena + variable->offset;
  unsigned char copy[64] = {0};
  switch (step->style == 0 ? 0 : variable->size) {
    case 1: TOUCH(uint8_t);
    case 2: TOUCH(uint16_t);
    case 4: TOUCH(uint32_t);
    case 8: TOUCH(Unaligned);
    case 16: TOUCH(Pair);
    default: {
      void* (*volatile const copy_bytes)(void*, const void*, size_t) = memcpy;
      step->action == kRead ? copy_bytes(copy, at, variable->size) : copy_bytes(at, copy, variable->size);
    }
  }
  return NULL;
}

static void perform(struct Step* step) {
  pthread_t child;
  switch (step->action) {
    case kRead:
    case kWrite: touch(step); break;
    case kInChild:
      pthread_create(&child, NULL, touch, step);
      pthread_join(child, NULL);
      break;
    case kAcquire: lock(&program->locks[step->object], step->is_shared); break;
    case kRelease: unlock(&program->locks[step->object]); break;
    case kSend: send_on(&program->channels[step->object]); break;
    case kReceive: receive_on(&program->channels[step->object]); break;
    case kBarrier: pthread_barrier_wait(&program->barrier); break;
    case kMeet: pthread_barrier_wait(&program->meeting); break;
    case kYield: sched_yield(); break;
    case kScratch: {
      volatile char* const block = malloc(step->object + 1);
      block[step->object] = 1;
      free((void*)block);
    }
  }
}

static void* run_thread(void* number) {
  for (struct Step* step = program->steps; step != program->steps + program->step_count; ++step) {
    if (step->thread == (intptr_t)number || step->thread == kEveryone) perform(step);
  }
  return NULL;
}

static uint64_t state;
static int pick(int limit) { return (int)below(&state, limit); }

static void add(enum Action action, int thread, int object, bool is_shared) {
  program->steps[program->step_count++] = (struct Step){action, thread, object, is_shared, pick(6)};
}

static void add_locked(int thread, int lock_index, bool is_shared, enum Action action, int variable) {
  add(kAcquire, thread, lock_index, is_shared);
  add(action, thread, variable, false);
  add(kRelease, thread, lock_index, false);
}

static void add_barrier(void) {
  add(kBarrier, kEveryone, 0, false);
  for (int index = 0; index < kVariables; ++index)
    program->variables[index].owner = pick(program->threads + 1) - 1;
}

static void add_correct_use(int index) {
  struct Variable* const variable = &program->variables[index];
  const enum Action action = pick(2) == 0 ? kRead : kWrite;
  const int thread = pick(program->threads);
  if (variable->discipline == kLocked) {
    const int outer = pick(kLocks);
    if (outer < variable->lock) add(kAcquire, thread, outer, false);
    add_locked(thread, variable->lock, action == kRead, action, index);
    if (outer < variable->lock) add(kRelease, thread, outer, false);
  } else if (variable->discipline == kConstant || variable->owner == kEveryone) {
    add(kRead, thread, index, false);
  } else if (thread != variable->owner && program->channel_count < kChannels - 1 && pick(2) == 0) {
    add(kWrite, variable->owner, index, false);
    add(kSend, variable->owner, program->channel_count, false);
    add(kReceive, variable->owner = thread, program->channel_count++, false);
    add(action, thread, index, false);
  } else {
    add(pick(12) == 0 ? kInChild : action, variable->owner, index, false);
  }
}

// The two threads meet first, so that no lock that they happen to share orders the accesses.
static void add_race(int variable) {
  const int writer = pick(program->threads),
            other = (writer + 1 + pick(program->threads - 1)) % program->threads;
  const enum Action action = pick(2) == 0 ? kRead : kWrite;
  add(kMeet, writer, 0, false);
  add(kMeet, other, 0, false);
  if (pick(2) == 0) add(kYield, pick(2) == 0 ? writer : other, 0, false);
  switch (pick(5)) {
    case 0:  // different locks
      add_locked(writer, kLocks, false, kWrite, variable);
      add_locked(other, kLocks + 1, false, action, variable);
      break;
    case 1:  // both only as readers
      program->locks[kLocks].kind = kRwlock;
      add_locked(writer, kLocks, true, kWrite, variable);
      add_locked(other, kLocks, true, action, variable);
      break;
    case 2:  // one forgets the lock
      add_locked(writer, kLocks, false, kWrite, variable);
      add(action, other, variable, false);
      break;
    case 3:  // written after it was published
      add(kSend, writer, program->channel_count, false);
      add(kWrite, writer, variable, false);
      add(kMeet, writer, 0, false);
      add(kReceive, other, program->channel_count++, false);
      add(action, other, variable, false);
      add(kMeet, other, 0, false);
      break;
    default: add(kWrite, writer, variable, false); add(action, other, variable, false);
  }
}

static void generate(bool has_race) {
  static const int kSizes[] = {1, 1, 2, 4, 4, 4, 8, 8, 8, 16, 3, 21, 64};
  program->threads = 2 + pick(kMostThreads - 1);
  for (int index = 0, offset = 0; index < kVariables; ++index) {
    const int size = kSizes[pick(sizeof kSizes / sizeof *kSizes)];
    const int alignment = size > 8 || size == 3 || (size == 8 && pick(4) == 0) ? 1 : size;
    offset = (offset + alignment - 1) / alignment * alignment;
    program->variables[index] =
        (struct Variable){offset, size, pick(5) % 3, pick(kLocks), pick(program->threads)};
    offset += size;
  }
  for (int index = 0; index < kLocks + 2; ++index) program->locks[index].kind = pick(kLockKinds);
  for (int index = 0; index < kChannels; ++index) program->channels[index].kind = pick(kChannelKinds);
  const int racy = pick(kVariables), uses = 10 + pick(55), race_at = has_race ? pick(uses) : -1;
  for (int use = 0; use < uses; ++use) {
    if (use == race_at) add_race(racy);
    const int choice = pick(20), variable = pick(kVariables);
    if (choice == 0) {
      add_barrier();
    } else if (choice < 3) {
      add(choice == 1 ? kYield : kScratch, pick(program->threads), pick(200), false);
    } else if (variable != racy) {
      add_correct_use(variable);
    }
  }
}

static void open_objects(void) {
  pthread_barrier_init(&program->barrier, NULL, program->threads);
  pthread_barrier_init(&program->meeting, NULL, 2);
  for (struct Lock* it = program->locks; it != program->locks + kLocks + 2; ++it) {
    pthread_spin_init(&it->spin, 0);
    sem_init(&it->semaphore, 0, 1);
  }
  for (struct Channel* it = program->channels; it != program->channels + program->channel_count; ++it) {
    sem_init(&it->semaphore, 0, 0);
    if (it->kind == kEventFd) it->ends[1] = dup(it->ends[0] = eventfd(0, 0));
    if (it->kind == kPipe && pipe(it->ends) != 0) abort();
    if (it->kind == kSocket && socketpair(AF_UNIX, SOCK_STREAM, 0, it->ends) != 0) abort();
  }
}

static void close_objects(void) {
  for (struct Channel* it = program->channels; it != program->channels + program->channel_count; ++it) {
    if (it->ends[1] != 0) close(it->ends[0]), close(it->ends[1]);
  }
}

static void run_program(uint64_t seed, bool has_race) {
  static _Alignas(16) unsigned char global[kArenaBytes];
  _Alignas(16) unsigned char local[kArenaBytes] = {0};
  unsigned char* const block = calloc(1, kArenaBytes);
  unsigned char* const pages =
      mmap(NULL, kArenaBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  state = seed;
  program = calloc(1, sizeof *program);
  program->arena = (unsigned char*[]){global, local, block, pages}[pick(4)];
  generate(has_race);
  open_objects();
  pthread_t threads[kMostThreads];
  for (intptr_t number = 1; number < program->threads; ++number)
    pthread_create(&threads[number], NULL, run_thread, (void*)number);
  run_thread(0);
  for (int number = 1; number < program->threads; ++number) pthread_join(threads[number], NULL);
  close_objects();
  munmap(pages, kArenaBytes);
  free(block);
  free(program);
}

int main(int argc, char** argv) {
  if (argc < 3) return fputs("usage: races FIRST_SEED COUNT [PERCENT_TO_FIND]\n", stderr), 2;
  const uint64_t first = strtoull(argv[1], NULL, 10), count = strtoull(argv[2], NULL, 10);
  unsigned false_reports = 0, found = 0;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const unsigned before = VALGRIND_COUNT_ERRORS;
    run_program(seed, false);
    const unsigned between = VALGRIND_COUNT_ERRORS;
    if (between != before) printf("seed %llu: a false report\n", (unsigned long long)seed), ++false_reports;
    run_program(seed, true);
    if (VALGRIND_COUNT_ERRORS != between) ++found;
  }
  printf("%llu seeds: %u false reports, %u races found\n", (unsigned long long)count, false_reports, found);
  return false_reports != 0 || 100ULL * found < (argc > 3 ? atoi(argv[3]) : 95) * count;
}
