// A -pg program writes a gmon.out whose histogram has ticks, which only its own addresses can give.
// BUILD: gcc -O1 -pg
#include <fcntl.h>
#include <sys/gmon.h>
#include <sys/gmon_out.h>
#include <time.h>

#include "support.h"

NOINLINE static void spin(void) {
  for (int i = 0; i < 2000000; i++) KEEP(i);
}

int main(void) {
  for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 2;) spin();
  _mcleanup();
  static unsigned char file[1 << 16];
  CHECK(read(open("gmon.out", O_RDONLY), file, sizeof file) > 0 && memcmp(file, GMON_MAGIC, 4) == 0);
  const struct gmon_hist_hdr* histogram = (void*)(file + sizeof(struct gmon_hdr) + 1);
  uint32_t bins, ticks = 0;
  memcpy(&bins, histogram->hist_size, sizeof bins);
  for (uint32_t i = 0; i < bins; i++) ticks += ((const uint16_t*)(histogram + 1))[i];
  CHECK(ticks > 0);
  _exit(0);
}
