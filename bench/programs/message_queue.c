// A producer formats heap messages and a consumer hashes and frees them, through a bounded queue on condition
// variables.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { CAPACITY = 1024, LETTERS = 200 };

struct message {
  long id;
  char text[LETTERS];
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_room = PTHREAD_COND_INITIALIZER, has_message = PTHREAD_COND_INITIALIZER;
static struct message* slots[CAPACITY];
static long pushed, popped;

static void push(struct message* message) {
  pthread_mutex_lock(&mutex);
  while (pushed - popped == CAPACITY) pthread_cond_wait(&has_room, &mutex);
  slots[pushed++ % CAPACITY] = message;
  pthread_cond_signal(&has_message);
  pthread_mutex_unlock(&mutex);
}

static struct message* pop(void) {
  pthread_mutex_lock(&mutex);
  while (pushed == popped) pthread_cond_wait(&has_message, &mutex);
  struct message* message = slots[popped++ % CAPACITY];
  if (pushed - popped <= CAPACITY / 2) pthread_cond_signal(&has_room);
  pthread_mutex_unlock(&mutex);
  return message;
}

static void* produce(void* count) {
  uint32_t state = 1;
  for (long id = 0; id < (long)count; id++) {
    struct message* message = malloc(sizeof *message);
    message->id = id;
    for (int i = 0; i < LETTERS; i++) {
      state = state * 1664525 + 1013904223;
      message->text[i] = 'a' + (state >> 28);
    }
    push(message);
  }
  push(NULL);
  return NULL;
}

int main(int argc, char** argv) {
  long count = 600000 * (argc > 1 ? atof(argv[1]) : 1);
  pthread_t producer;
  pthread_create(&producer, NULL, produce, (void*)count);
  uint64_t checksum = 0;
  for (struct message* message; (message = pop()); free(message)) {
    checksum += message->id;
    for (int i = 0; i < LETTERS; i++) checksum = checksum * 1000003 + message->text[i];
  }
  pthread_join(producer, NULL);
  printf("%llu\n", (unsigned long long)checksum);
  return 0;
}
