// A running program's file cannot be written, by any call or name. /proc/self/exe is a magic link, which outlives the
// file's name.
// BUILD: gcc -O2
// ARGS: --trace-children=yes
// VALGRIND-DIFFERS: it lets the file be written
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "support.h"

#define FAILS(call, error) CHECK((call) == -1 && errno == (error))

static long open2(const char* path, int flags, int resolve) {
  return syscall(SYS_openat2, AT_FDCWD, path, &(struct open_how){flags, 0, resolve}, sizeof(struct open_how));
}

static int as_the_copy(const char* path) {
  FAILS(open(path, O_WRONLY | O_TRUNC), ETXTBSY);
  FAILS(open(path, O_RDONLY | O_TRUNC), ETXTBSY);
  FAILS(open(path, O_RDWR | O_CREAT | O_EXCL, 0600), EEXIST);
  FAILS(open("/proc/self/exe", O_RDWR), ETXTBSY);
  FAILS(syscall(SYS_creat, path, 0700), ETXTBSY);
  FAILS(truncate(path, 0), ETXTBSY);
  if (open2(path, O_RDONLY, 0) >= 0) {
    FAILS(open2(path, O_WRONLY, 0), ETXTBSY);
    FAILS(open2("/proc/self/exe", O_RDONLY, RESOLVE_NO_MAGICLINKS), ELOOP);
  }
  struct stat named, linked;
  char target[4096] = "";
  CHECK(stat(path, &named) == 0 && named.st_size > 0 && unlink(path) == 0);
  CHECK(fstat(open("/proc/self/exe", O_RDONLY), &linked) == 0 && linked.st_ino == named.st_ino);
  CHECK(readlink("/proc/self/exe", target, sizeof target - 1) > 0 && strstr(target, " (deleted)"));
  execl("/proc/self/exe", path, "again", "deleted", NULL);
  return 1;
}

int main(int argc, char** argv) {
  if (argc > 1) return argc > 2 ? 0 : as_the_copy(argv[0]);
  char path[4096];
  snprintf(path, sizeof path, "%s.%d", argv[0], getpid());
  const int copy = open(path, O_WRONLY | O_CREAT | O_EXCL, 0700);
  CHECK(sendfile(copy, open(argv[0], O_RDONLY), NULL, 1 << 30) > 0 && close(copy) == 0);
  execl(path, path, "copy", NULL);
  return 1;
}
