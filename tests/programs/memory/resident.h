#pragma once

#include "support.h"

// A figure of /proc/self/status, such as "VmRSS:", in MB.
static long status_mb(const char* name) {
  FILE* status = fopen("/proc/self/status", "r");
  char line[256];
  long kilobytes = -1;
  while (fgets(line, sizeof line, status) != NULL) {
    if (strncmp(line, name, strlen(name)) == 0) kilobytes = atol(line + strlen(name));
  }
  fclose(status);
  CHECK(kilobytes >= 0);
  return kilobytes / 1024;
}
