// bpf stores a value for each processor, batches of keys and values, and a program's instructions. It reads keys.
// BUILD: gcc -O2
// VALGRIND-DIFFERS: it knows one value alone
#include <errno.h>
#include <linux/bpf.h>
#include <sys/syscall.h>

#include "support.h"

static union bpf_attr request;
static int bpf(int command) { return syscall(SYS_bpf, command, &request, sizeof request); }
static void clear(void) { memset(&request, 0, sizeof request); }

int main(void) {
  request.map_type = BPF_MAP_TYPE_PERCPU_ARRAY, request.key_size = 4, request.value_size = 4, request.max_entries = 2;
  const int map = bpf(BPF_MAP_CREATE);
  if (map < 0) SKIP("bpf is not available");
  long *values = malloc(1 << 17), *batch = malloc(1 << 18);
  int *keys = malloc(4 * sizeof *keys), *cursor = malloc(sizeof *cursor), key = 0;
  clear();
  request.map_fd = map, request.key = (uintptr_t)&key, request.value = (uintptr_t)values;
  CHECK(bpf(BPF_MAP_LOOKUP_ELEM) == 0 && values[sysconf(_SC_NPROCESSORS_ONLN) - 1] == 0);
  DECIDE(values[(1 << 14) - 1]);  // EXPECT: UninitCondition
  key = blur(0, 1);
  syscall(SYS_bpf, BPF_MAP_LOOKUP_ELEM, &request, sizeof request);  // EXPECT: UninitBuffer param=bpf(attr->key)

  // The last batch comes with an error.
  clear();
  request.batch.map_fd = map, request.batch.count = 4, request.batch.out_batch = (uintptr_t)cursor;
  request.batch.keys = (uintptr_t)keys, request.batch.values = (uintptr_t)batch;
  if (bpf(BPF_MAP_LOOKUP_BATCH) == -1 && errno == ENOENT) CHECK(keys[1] == 1 && batch[1] == 0 && *cursor == 1);
  DECIDE(keys[2]);  // EXPECT: UninitCondition

  const struct bpf_insn code[] = {{BPF_ALU64 | BPF_MOV | BPF_K}, {BPF_JMP | BPF_EXIT}};
  clear();
  request.prog_type = BPF_PROG_TYPE_SOCKET_FILTER, request.insn_cnt = 2, request.insns = (uintptr_t)code, request.license = (uintptr_t) "MIT";
  const int program = bpf(BPF_PROG_LOAD);
  struct bpf_insn* dump = malloc(sizeof code);
  struct bpf_prog_info info;
  memset(&info, 0, sizeof info);
  info.xlated_prog_len = sizeof code, info.xlated_prog_insns = (uintptr_t)dump;
  clear();
  request.info.bpf_fd = program, request.info.info_len = sizeof info, request.info.info = (uintptr_t)&info;
  if (program >= 0 && bpf(BPF_OBJ_GET_INFO_BY_FD) == 0 && info.xlated_prog_len != 0 && info.xlated_prog_insns != 0)
    CHECK(dump[1].code == code[1].code);
  free(values), free(batch), free(keys), free(cursor), free(dump);
  return 0;
}
