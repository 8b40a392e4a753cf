// A correct program that gives the C library strings in blocks of their very size, and in half-filled ones.
#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static void* measure(void* total) {
  for (size_t length = 1; length < 300; length++) {
    char *tight = memset(malloc(length + 1), 'a', length), *roomy = malloc(2 * length + 70);
    tight[length] = '\0';
    strcat(strcpy(roomy, tight), tight);
    wchar_t* wide = wmemset(calloc(length + 1, sizeof *wide), L'a', length);
    *(size_t*)total += strlen(tight) + strlen(roomy) + (strcmp(tight, roomy) < 0) +
                       (strcasecmp(roomy, tight) > 0) + !memcmp(tight, roomy, length) + !strchr(roomy, 'b') +
                       !strrchr(tight, 'b') + !strstr(roomy, "ab") + strcspn(tight, "bc") +
                       strspn(roomy, "ab") + wcslen(wide) + !memchr(tight, 'b', length) +
                       !memrchr(tight, 'b', length) + !strncmp(tight, roomy, length) +
                       (malloc_usable_size(tight) > length) + snprintf(roomy, length, "%s", tight);
    free(wide);
    free(roomy);
    free(realloc(tight, 3 * length));
    posix_memalign((void**)&tight, 64, length);
    free(tight);
  }
  volatile size_t huge = 1UL << 60;
  errno = 0;
  *(size_t*)total += malloc(huge) == NULL && errno == ENOMEM;
  return NULL;
}

int main(void) {
  size_t total = 0;
  pthread_t thread;
  pthread_create(&thread, NULL, measure, &total);
  pthread_join(thread, NULL);
  printf("%zu\n", total);
  return 0;
}
