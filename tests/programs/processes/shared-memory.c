// What another process stores in shared memory arrives, and is defined.
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>

#include "support.h"

int main(void) {
  volatile int* mapped = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const int id = shmget(IPC_PRIVATE, 10000, 0600);
  if (id < 0) SKIP("no System V shared memory");
  volatile int* segment = shmat(id, NULL, 0);
  struct shmid_ds status;
  CHECK(shmctl(id, IPC_STAT, &status) == 0 && shmctl(id, IPC_RMID, NULL) == 0 && status.shm_segsz == 10000);
  if (fork() == 0) {
    mapped[5] = 11;
    segment[2400] = 22;
    _exit(0);
  }
  wait(NULL);
  printf("%d %d\n", mapped[5], segment[2400]);
  return shmdt((void*)segment);
}
