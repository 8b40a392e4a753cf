// What glibc has gained since 2.31 and the programs, their libraries or the compiler's runtime use.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PRIVATE __attribute__((visibility("hidden")))

typedef int Main(int, char**, char**);
typedef void Constructor(int, char**, char**);
extern Constructor* const __init_array_start[] PRIVATE;
extern Constructor* const __init_array_end[] PRIVATE;

static void run_constructors(int argc, char** argv, char** environment) {
  for (Constructor* const* each = __init_array_start; each != __init_array_end; ++each)
    (*each)(argc, argv, environment);
}

// Before 2.34 the program brings the function that runs its constructors.
int old_start_main(Main*, int, char**, Constructor*, void*, void*, void*);
__asm__(".symver old_start_main, __libc_start_main@GLIBC_2.2.5");

PRIVATE int __libc_start_main(Main* main_function, int argc, char** argv, Constructor* none, void* finish,
                              void* finish_linker, void* stack_end) {
  (void)none;
  return old_start_main(main_function, argc, argv, run_constructors, finish, finish_linker, stack_end);
}

int fstatat(int folder, const char* path, struct stat* status, int flags) {
  return (int)syscall(SYS_newfstatat, folder, path, status, flags);
}
int stat(const char* path, struct stat* status) { return fstatat(AT_FDCWD, path, status, 0); }
int lstat(const char* path, struct stat* status) {
  return fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
int fstat(int file, struct stat* status) { return (int)syscall(SYS_fstat, file, status); }
PRIVATE int fstat64(int file, struct stat64* status) { return (int)syscall(SYS_fstat, file, status); }

PRIVATE char __libc_single_threaded = 0;

PRIVATE uint32_t arc4random(void) {
  uint32_t value = 0;
  if (getentropy(&value, sizeof value) != 0) abort();
  return value;
}

PRIVATE const char* sigabbrev_np(int signal) {
  static const char names[][7] = {"HUP",  "INT",    "QUIT", "ILL",   "TRAP", "ABRT", "BUS",  "FPE",
                                  "KILL", "USR1",   "SEGV", "USR2",  "PIPE", "ALRM", "TERM", "STKFLT",
                                  "CHLD", "CONT",   "STOP", "TSTP",  "TTIN", "TTOU", "URG",  "XCPU",
                                  "XFSZ", "VTALRM", "PROF", "WINCH", "POLL", "PWR",  "SYS"};
  return signal >= 1 && signal <= (int)(sizeof names / sizeof *names) ? names[signal - 1] : NULL;
}

#if __GLIBC_PREREQ(2, 35)
extern const Elf64_Ehdr __ehdr_start PRIVATE;

struct Search {
  uintptr_t address;
  struct dl_find_object* result;
};

static int search_object(struct dl_phdr_info* object, size_t size, void* argument) {
  (void)size;
  const struct Search* search = argument;
  struct dl_find_object found = {0};
  for (const Elf64_Phdr* part = object->dlpi_phdr; part != object->dlpi_phdr + object->dlpi_phnum; ++part) {
    const uintptr_t start = object->dlpi_addr + part->p_vaddr;
    if (part->p_type == PT_GNU_EH_FRAME) found.dlfo_eh_frame = (void*)start;
    if (part->p_type != PT_LOAD || search->address - start >= part->p_memsz) continue;
    found.dlfo_map_start = (void*)start;
    found.dlfo_map_end = (void*)(start + part->p_memsz);
  }
  *search->result = found;
  return found.dlfo_map_end != NULL;
}

// For the unwinder. The program itself is searched first and without the dynamic linker's lock, which another
// thread may have held at a fork. It is position-independent, so its header lies at its base.
PRIVATE int _dl_find_object(void* address, struct dl_find_object* result) {
  struct Search search = {(uintptr_t)address, result};
  struct dl_phdr_info program = {.dlpi_addr = (uintptr_t)&__ehdr_start, .dlpi_phnum = __ehdr_start.e_phnum};
  program.dlpi_phdr = (const Elf64_Phdr*)(program.dlpi_addr + __ehdr_start.e_phoff);
  return search_object(&program, sizeof program, &search) || dl_iterate_phdr(search_object, &search) ? 0 : -1;
}
#endif
