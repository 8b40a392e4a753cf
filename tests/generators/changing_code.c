// usage: changing-code SEED
// Writes random machine code, runs it, rewrites parts of it and runs it again. Prints what it computed.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "random.h"

// The code is a row of 8-byte slots. Every fourth may branch, and only a counted loop goes backwards.
enum { kPage = 4096, kBytes = 2 * kPage, kRounds = 300, kDataWords = 16 };
enum Memory { kWritable, kProtected, kTwoMappings, kFileWrites, kProcMem, kRemapped, kOwnText, kMemoryKinds };

struct Machine {
  uint64_t value[3];  // rax, rdx, rsi
  uint64_t patch[2];  // r8, r9: instructions for the code to store into itself
  uint8_t* alias;     // rcx: where it does so
  uint64_t* data;     // rdi
  uint8_t* entry;
  uint8_t* base;  // r10
  uint64_t flags;
};

// run_in_text is ordinary code that runs on into the first page of text_arena with its flags set.
__asm__(
    ".text\n"
    "run_code:\n"
    "  push %rbx; push %rbp; mov %rdi, %rbp\n"
    "  mov (%rbp), %rax; mov 8(%rbp), %rdx; mov 16(%rbp), %rsi; mov 24(%rbp), %r8; mov 32(%rbp), %r9\n"
    "  mov 40(%rbp), %rcx; mov 48(%rbp), %rdi; mov 64(%rbp), %r10; mov $6, %ebx; cmp %rax, %rdx\n"
    "  call *56(%rbp)\n"
    "  pushf; popq 72(%rbp); mov %rax, (%rbp); mov %rdx, 8(%rbp); mov %rsi, 16(%rbp)\n"
    "  pop %rbp; pop %rbx; ret\n"
    "run_in_text: cmp %rsi, %rdx; mov (%rdi), %rsi; jmp text_arena\n"
    ".balign 4096\n"
    "text_arena: xor %eax, %eax; ret; .fill 8189, 1, 0xC3\n");
void run_code(struct Machine* machine);
extern uint8_t run_in_text[], text_arena[];

static uint64_t state;
static enum Memory memory;
static uint8_t *code, *alias;
static int file;
static unsigned first_slot, slot_count;  // they may straddle the two pages

static unsigned pick(unsigned limit) { return below(&state, limit); }

static uint64_t padded(const uint8_t* bytes, size_t size) {
  uint64_t slot = 0x9090909090909090;
  memcpy(&slot, bytes, size);
  return slot;
}
#define SLOT(...) padded((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))
#define WORD(value) \
  (uint8_t)(value), (uint8_t)((value) >> 8), (uint8_t)((value) >> 16), (uint8_t)((value) >> 24)

static uint64_t computation(void) {
  static const uint8_t kRegisters[] = {0, 2, 6};
  const uint8_t to = kRegisters[pick(3)], from = kRegisters[pick(3)], both = 0xC0 | from << 3 | to;
  const uint8_t operation = pick(8) << 3, condition = pick(16), offset = 8 * pick(kDataWords);
  const uint32_t constant = next_random(&state);
  switch (pick(11)) {
    case 0: return SLOT(0x48, operation | 1, both);  // add, or, adc, sbb, and, sub, xor, cmp
    case 1: return SLOT(0x48, 0x81, 0xC0 | operation | to, WORD(constant));
    case 2: return SLOT(0x40, 0x0F, 0x90 | condition, 0xC0 | to);            // setcc
    case 3: return SLOT(0x48, 0x0F, 0x40 | condition, both);                 // cmovcc
    case 4: return SLOT(0x48, 0x8D, 0x80 | to << 3 | from, WORD(constant));  // lea
    case 5: return SLOT(0x48, 0x8B, 0x47 | to << 3, offset);                 // load
    case 6: return SLOT(0x48, 0x89, 0x47 | from << 3, offset);               // store
    case 7: return SLOT(0x48, operation | 1, 0x47 | from << 3, offset);
    case 8: return SLOT(0x50 | from, 0x58 | to);  // push, pop
    case 9: return SLOT(0xB8 | to, WORD(constant));
    default: return SLOT(0x90);
  }
}

static int may_branch(unsigned slot) { return slot % 4 == 3; }

// A store of r8 or r9 over a slot, mostly one just ahead.
static uint64_t self_patch(unsigned slot) {
  const unsigned target = pick(4) == 0 ? first_slot + pick(slot_count) : slot + 1 + pick(3);
  if (may_branch(target) || target >= first_slot + slot_count - 1) return computation();
  const uint8_t source = pick(2) << 3;
  const uint32_t offset = 8 * target, distance = offset - 8 * slot - 7;
  if (alias == code && pick(3) == 0) return SLOT(0x4C, 0x89, 0x05 | source, WORD(distance));
  return SLOT(0x4C, 0x89, 0x81 | source, WORD(offset));
}

static uint64_t branch(unsigned slot) {
  const unsigned left = first_slot + slot_count - 1 - slot;
  const uint32_t ahead = 8 * (1 + pick(left < 12 ? left : 12)), back = -8 * (1 + pick(slot - first_slot + 1));
  switch (pick(9)) {
    case 0: return SLOT(0xC3);
    case 1: return SLOT(0xE9, WORD(ahead - 5));
    case 2: return SLOT(0xFF, 0xCB, 0x0F, 0x8F, WORD(back));  // dec ebx; jg
    case 3: return left < 24 ? SLOT(0xE8, WORD(ahead - 5)) : SLOT(0x90);
    case 4: return SLOT(0x4D, 0x8D, 0x5A, 8 * pick(3), 0x41, 0xFF, 0xE3);  // to one of the last slots, by r11
    case 5: return computation();
    default: return SLOT(0x0F, 0x80 | pick(16), WORD(ahead - 6));
  }
}

static uint64_t instruction_for(unsigned slot) {
  if (slot == first_slot + slot_count - 1) return SLOT(0xC3);
  if (may_branch(slot)) return branch(slot);
  return alias != NULL && pick(6) == 0 ? self_patch(slot) : computation();
}

static void map_code(void) {
  const int anonymous = MAP_PRIVATE | MAP_ANONYMOUS, runnable = PROT_READ | PROT_EXEC;
  file = memory == kProcMem ? open("/proc/self/mem", O_RDWR) : memfd_create("code", 0);
  REQUIRE(file >= 0 && (memory == kProcMem || ftruncate(file, kBytes) == 0));
  switch (memory) {
    case kWritable: alias = code = mmap(NULL, kBytes, runnable | PROT_WRITE, anonymous, -1, 0); break;
    case kTwoMappings:
      alias = mmap(NULL, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
      code = mmap(NULL, kBytes, runnable, MAP_SHARED, file, 0);
      break;
    case kFileWrites: code = mmap(NULL, kBytes, runnable, MAP_PRIVATE, file, 0); break;
    case kOwnText: code = text_arena; break;
    default: code = mmap(NULL, kBytes, runnable, anonymous, -1, 0); break;
  }
  REQUIRE(code != MAP_FAILED && alias != MAP_FAILED);
}

static void write_slot(unsigned slot, uint64_t bytes) {
  const size_t offset = 8 * (size_t)slot;
  uint8_t* page = code + offset / kPage * kPage;
  if (alias != NULL) {
    memcpy(alias + offset, &bytes, 8);
  } else if (memory == kFileWrites || memory == kProcMem) {
    REQUIRE(pwrite(file, &bytes, 8, (off_t)(memory == kProcMem ? (uintptr_t)code + offset : offset)) == 8);
  } else if (memory == kRemapped) {
    uint8_t* copy = mmap(NULL, kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, page, kPage);
    memcpy(copy + offset % kPage, &bytes, 8);
    REQUIRE(mprotect(copy, kPage, PROT_READ | PROT_EXEC) == 0);
    REQUIRE(mremap(copy, kPage, kPage, MREMAP_MAYMOVE | MREMAP_FIXED, page) == page);
  } else {
    REQUIRE(mprotect(page, kPage, PROT_READ | PROT_WRITE | (pick(2) == 0 ? PROT_EXEC : 0)) == 0);
    memcpy(code + offset, &bytes, 8);
    REQUIRE(mprotect(page, kPage, PROT_READ | PROT_EXEC) == 0);
  }
}

static void rewrite_some(void) {
  for (unsigned count = 1 + pick(4); count > 0; --count) {
    const unsigned slot = first_slot + pick(slot_count);
    write_slot(slot, instruction_for(slot));
  }
}

static sem_t wanted, written;

static void* rewrite_on_request(void* unused) {
  for (;;) {
    sem_wait(&wanted);
    rewrite_some();
    sem_post(&written);
  }
  return unused;
}

// Keeps running a constant of its own, in the same pages, while they are replaced.
static atomic_uint published;
static atomic_int finished;

static void* follow_constant(void* function) {
  while (!finished) {
    const unsigned least = published;
    unsigned a = 0, b = 0, c = 0, d = 0;
    __asm__ volatile("cpuid" : "+a"(a), "+b"(b), "+c"(c), "+d"(d));  // as cross-modified code requires
    REQUIRE(((unsigned (*)(void))function)() >= least);
    sched_yield();
  }
  return NULL;
}

static uint64_t run_from(uint8_t* entry, uint64_t* data, uint64_t sum) {
  struct Machine machine = {{next_random(&state), pick(3), pick(3)},         {0, 0}, alias, data, entry,
                            code + 8 * (size_t)(first_slot + slot_count - 4)};
  machine.patch[0] = computation();
  machine.patch[1] = computation();
  run_code(&machine);
  for (int index = 0; index < 3; ++index) sum = mix(sum, machine.value[index]);
  return mix(sum, machine.flags & 0x8C5);
}

int main(int argc, char** argv) {
  REQUIRE(argc == 2);
  state = strtoull(argv[1], NULL, 10);
  memory = state % kMemoryKinds;
  slot_count = 4 * (2 + pick(12));
  first_slot = memory == kOwnText ? 0 : kPage / 8 - 4 * pick(slot_count / 4 + 1);
  const int from_thread = pick(3) == 0, has_follower = memory == kRemapped || memory == kFileWrites;
  const unsigned constant_slot = first_slot + slot_count;
  uint64_t* data = calloc(kDataWords, sizeof *data);
  map_code();

  uint64_t sum = memory == kOwnText ? run_from(run_in_text, data, 0) : 0;
  for (unsigned slot = first_slot; slot < first_slot + slot_count; ++slot)
    write_slot(slot, instruction_for(slot));
  write_slot(constant_slot, SLOT(0xB8, WORD(0), 0xC3));
  pthread_t writer, follower;
  sem_init(&wanted, 0, 0);
  sem_init(&written, 0, 0);
  if (from_thread) pthread_create(&writer, NULL, rewrite_on_request, NULL);
  if (has_follower) pthread_create(&follower, NULL, follow_constant, code + 8 * (size_t)constant_slot);

  for (unsigned round = 1; round <= kRounds; ++round) {
    for (unsigned runs = 1 + pick(4); runs > 0; --runs) {
      const int by_text = memory == kOwnText && pick(2) == 0;
      sum = run_from(by_text ? run_in_text : code + 8 * (size_t)(first_slot + pick(slot_count)), data, sum);
    }
    if (from_thread) {
      sem_post(&wanted);
      sem_wait(&written);
    } else {
      rewrite_some();
    }
    if (has_follower && round < 256) {  // one byte changes, so the follower sees no mixture
      write_slot(constant_slot, SLOT(0xB8, WORD(round), 0xC3));
      published = round;
    }
    if (round % 25 == 0) printf("round %u: %016lx\n", round, sum);
  }
  finished = 1;
  if (has_follower) pthread_join(follower, NULL);
  free(data);
  return 0;
}
