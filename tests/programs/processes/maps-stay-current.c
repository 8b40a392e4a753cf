// An open /proc/self/maps shows the present mappings at each reading, and answers PROCMAP_QUERY.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it shows its own mappings
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "support.h"

struct query {
  uint64_t size, flags, address, answers[6];
  uint32_t major, minor, name_size, build_id_size;
  char *name, *build_id;
};

static int lists(int maps, const char* name) {
  static char text[1 << 16];
  size_t size = 0;
  CHECK(lseek(maps, 0, SEEK_SET) == 0);
  for (ssize_t got; (got = read(maps, text + size, sizeof text - 1 - size)) > 0;) size += got;
  text[size] = 0;
  return strstr(text, name) != NULL;
}

int main(void) {
  const int maps = open("/proc/self/maps", O_RDONLY);
  void* page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, memfd_create("newcomer", 0), 0);
  CHECK(lists(maps, "newcomer") && !lists(maps, "mylna-runtime"));
  CHECK(munmap(page, 4096) == 0 && !lists(dup(maps), "newcomer"));

  struct query query = {.size = sizeof query, .address = (uintptr_t)main, .name_size = 4096, .name = malloc(4096)};
  const int result = ioctl(maps, _IOWR('f', 17, struct query), &query);
  CHECK(result == 0 ? strstr(query.name, "maps-stay-current") != NULL : errno == ENOTTY);
  printf("%d\n", result);
  free(query.name);
  return 0;
}
