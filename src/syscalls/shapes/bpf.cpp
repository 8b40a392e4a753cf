#include "syscalls/shapes/bpf.h"

#include <fcntl.h>
#include <unistd.h>

#include <linux/bpf.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>

#include "syscalls/shapes/attached_arrays.h"

namespace mylna::syscalls {
namespace {

// Older callers pass a shorter bpf_attr, whose missing fields count as zero.
bpf_attr load_bpf_attributes(const Argument& attributes) {
  bpf_attr loaded;
  std::memset(&loaded, 0, sizeof loaded);
  attributes.observer().copy_in(&loaded, attributes.value(), std::min(attributes.count(), sizeof loaded));
  return loaded;
}

// The file lists ranges, as in "0-3,8".
std::uint64_t count_possible_cpus() {
  std::array<char, kPageSize> text{};
  const int fd = open("/sys/devices/system/cpu/possible", O_RDONLY | O_CLOEXEC);
  const bool has_list = fd >= 0 && read(fd, text.data(), text.size() - 1) > 0;
  if (fd >= 0) close(fd);
  if (!has_list) return sysconf(_SC_NPROCESSORS_CONF);
  std::uint64_t count = 0;
  for (char* next = text.data();; ++next) {
    const std::uint64_t first = std::strtoul(next, &next, 10);
    count += *next == '-' ? std::strtoul(next + 1, &next, 10) - first + 1 : 1;
    if (*next != ',') return count;
  }
}

// "map", "prog", "link" or "btf", from the name of the descriptor's file.
std::string kind_of_object(std::uint32_t fd) {
  std::array<char, 64> name{};
  if (readlink(("/proc/thread-self/fd/" + std::to_string(fd)).c_str(), name.data(), name.size() - 1) < 0)
    return {};
  const std::string_view text = name.data();
  return std::string(text.substr(text.find_last_of(":-_") + 1));
}

struct MapLayout {
  std::uint64_t key_size = 0, value_size = 0;
  std::uint64_t cursor_size = 0;  // of a batch
  // A map may have a value for each processor.
  std::uint64_t stride = 0, copies = 1;

  std::uint64_t values_size() const { return copies * stride; }
};

// Only the kernel knows the sizes of a map's keys and values.
MapLayout layout_of(std::uint32_t map_fd, std::uint64_t flags) {
  constexpr std::uint64_t kOneValueForCpus = 8 | 16;  // BPF_F_CPU and BPF_F_ALL_CPUS
  bpf_map_info info = {};
  bpf_attr request;
  std::memset(&request, 0, sizeof request);
  request.info = {map_fd, sizeof info, address_of(&info)};
  if (syscall(__NR_bpf, BPF_OBJ_GET_INFO_BY_FD, &request, sizeof request) != 0) return {};
  const bool is_per_cpu = info.type == BPF_MAP_TYPE_PERCPU_HASH || info.type == BPF_MAP_TYPE_PERCPU_ARRAY ||
                          info.type == BPF_MAP_TYPE_LRU_PERCPU_HASH ||
                          info.type == BPF_MAP_TYPE_PERCPU_CGROUP_STORAGE;
  const bool is_hash = info.type == BPF_MAP_TYPE_HASH || info.type == BPF_MAP_TYPE_PERCPU_HASH ||
                       info.type == BPF_MAP_TYPE_LRU_HASH || info.type == BPF_MAP_TYPE_LRU_PERCPU_HASH ||
                       info.type == BPF_MAP_TYPE_HASH_OF_MAPS;
  MapLayout layout{info.key_size, info.value_size, is_hash ? sizeof(std::uint32_t) : info.key_size,
                   info.value_size};
  if (is_per_cpu && (flags & kOneValueForCpus) == 0) {
    static const std::uint64_t cpus = count_possible_cpus();
    layout.stride = align_up(info.value_size, 8);
    layout.copies = cpus;
  }
  return layout;
}

constexpr AttachedArray kProgramInfo[] = {
    MYLNA_POINTS_TO(bpf_prog_info, jited_prog_insns, jited_prog_len, 1),
    MYLNA_POINTS_TO(bpf_prog_info, xlated_prog_insns, xlated_prog_len, 1),
    MYLNA_POINTS_TO(bpf_prog_info, map_ids, nr_map_ids, sizeof(std::uint32_t)),
    MYLNA_POINTS_TO(bpf_prog_info, jited_ksyms, nr_jited_ksyms, sizeof(Address)),
    MYLNA_POINTS_TO(bpf_prog_info, jited_func_lens, nr_jited_func_lens, sizeof(std::uint32_t)),
    MYLNA_POINTS_TO(bpf_prog_info, func_info, nr_func_info, sizeof(bpf_func_info)),
    MYLNA_POINTS_TO(bpf_prog_info, line_info, nr_line_info, sizeof(bpf_line_info)),
    MYLNA_POINTS_TO(bpf_prog_info, jited_line_info, nr_jited_line_info, sizeof(Address)),
    MYLNA_POINTS_TO(bpf_prog_info, prog_tags, nr_prog_tags, BPF_TAG_SIZE),
};
constexpr AttachedArray kTypeInfo[] = {MYLNA_POINTS_TO(bpf_btf_info, btf, btf_size, 1)};
constexpr AttachedArray kLinkName[] = {
    MYLNA_POINTS_TO(bpf_link_info, raw_tracepoint.tp_name, raw_tracepoint.tp_name_len, 1)};
// The others are prog_attach_flags, link_ids and link_attach_flags, which older headers lack.
constexpr AttachedArray kQueryOutputs[] = {
    MYLNA_POINTS_TO(bpf_attr, query.prog_ids, query.prog_cnt, sizeof(std::uint32_t)),
    {AttachedArray::kPointedTo, 32, MYLNA_MEMBER(bpf_attr, query.prog_cnt), sizeof(std::uint32_t)},
    {AttachedArray::kPointedTo, 40, MYLNA_MEMBER(bpf_attr, query.prog_cnt), sizeof(std::uint32_t)},
    {AttachedArray::kPointedTo, 48, MYLNA_MEMBER(bpf_attr, query.prog_cnt), sizeof(std::uint32_t)},
};

void check_bpf_command(const Argument& attributes) {
  attributes.will_write(attributes.label(), attributes.value(), attributes.count());
  const bpf_attr loaded = load_bpf_attributes(attributes);
  switch (const std::uint64_t command = attributes.sibling("cmd")) {
    case BPF_MAP_LOOKUP_ELEM:
    case BPF_MAP_LOOKUP_AND_DELETE_ELEM:
    case BPF_MAP_UPDATE_ELEM:
    case BPF_MAP_DELETE_ELEM:
    case BPF_MAP_GET_NEXT_KEY: {
      const MapLayout map = layout_of(loaded.map_fd, loaded.flags);
      if (loaded.key != 0) attributes.reads("attr->key", loaded.key, map.key_size);
      if (command == BPF_MAP_GET_NEXT_KEY)
        return attributes.will_write("attr->next_key", loaded.next_key, map.key_size);
      if (command == BPF_MAP_DELETE_ELEM) return;
      if (command != BPF_MAP_UPDATE_ELEM)
        return attributes.will_write("attr->value", loaded.value, map.values_size());
      for (std::uint64_t i = 0; i < map.copies; ++i)
        attributes.reads("attr->value", loaded.value + i * map.stride, map.value_size);
      return;
    }
    case BPF_PROG_LOAD:
      attributes.reads("attr->insns", loaded.insns, loaded.insn_cnt * sizeof(bpf_insn));
      return attributes.reads_string("attr->license", loaded.license);
    case BPF_BTF_LOAD: return attributes.reads("attr->btf", loaded.btf, loaded.btf_size);
    case BPF_OBJ_PIN:
    case BPF_OBJ_GET: return attributes.reads_string("attr->pathname", loaded.pathname);
    case BPF_PROG_TEST_RUN:
      if (loaded.test.data_in != 0)
        attributes.reads("attr->test.data_in", loaded.test.data_in, loaded.test.data_size_in);
      return;
    case BPF_PROG_QUERY:
      return save_capacities(attributes, kQueryOutputs, attributes.value(), attributes.count());
    case BPF_OBJ_GET_INFO_BY_FD: {
      attributes.will_write("attr->info.info", loaded.info.info, loaded.info.info_len);
      const std::string kind = kind_of_object(loaded.info.bpf_fd);
      if (kind == "prog") save_capacities(attributes, kProgramInfo, loaded.info.info, loaded.info.info_len);
      if (kind == "btf") save_capacities(attributes, kTypeInfo, loaded.info.info, loaded.info.info_len);
      if (kind == "link") save_capacities(attributes, kLinkName, loaded.info.info, loaded.info.info_len);
      return;
    }
    default: return;
  }
}

void mark_object_info(const Argument& attributes, const bpf_attr& loaded) {
  const Address info = loaded.info.info;
  const std::uint32_t size = loaded.info.info_len;
  attributes.wrote(info, size);
  const std::string kind = kind_of_object(loaded.info.bpf_fd);
  if (kind == "prog") mark_attached(attributes, kProgramInfo, info, size);
  if (kind == "btf") {
    mark_attached(attributes, kTypeInfo, info, size);
    const auto type = size >= sizeof(bpf_btf_info) ? attributes.load<bpf_btf_info>(info) : std::nullopt;
    if (type && type->name != 0) attributes.wrote_string(type->name, type->name_len + 1ULL);
  }
  // An iterator has its name in the same place as a tracepoint.
  const std::uint32_t link_type = kind == "link" ? attributes.load<std::uint32_t>(info).value_or(0) : 0;
  if (link_type == BPF_LINK_TYPE_RAW_TRACEPOINT || link_type == BPF_LINK_TYPE_ITER)
    mark_attached(attributes, kLinkName, info, size);
}

bool is_batch_lookup(std::uint64_t command) {
  return command == BPF_MAP_LOOKUP_BATCH || command == BPF_MAP_LOOKUP_AND_DELETE_BATCH;
}

void mark_batch(const Argument& attributes, const bpf_attr& loaded) {
  const MapLayout map = layout_of(loaded.batch.map_fd, loaded.batch.elem_flags);
  attributes.wrote(loaded.batch.keys, loaded.batch.count * map.key_size);
  attributes.wrote(loaded.batch.values, loaded.batch.count * map.values_size());
  attributes.wrote(loaded.batch.out_batch, map.cursor_size);
}

// These are written whether or not the command succeeds.
void mark_verifier_log(const Argument& attributes, const bpf_attr& loaded) {
  const std::uint64_t command = attributes.sibling("cmd");
  if (command == BPF_PROG_LOAD && loaded.log_buf != 0)
    attributes.wrote_string(loaded.log_buf, loaded.log_size);
  if (command == BPF_BTF_LOAD && loaded.btf_log_buf != 0)
    attributes.wrote_string(loaded.btf_log_buf, loaded.btf_log_size);
}

void mark_bpf_outputs(const Argument& attributes, std::uint64_t /*result*/) {
  attributes.wrote(attributes.value(), attributes.count());
  const bpf_attr loaded = load_bpf_attributes(attributes);
  switch (const std::uint64_t command = attributes.sibling("cmd")) {
    case BPF_MAP_LOOKUP_ELEM:
    case BPF_MAP_LOOKUP_AND_DELETE_ELEM:
      return attributes.wrote(loaded.value, layout_of(loaded.map_fd, loaded.flags).values_size());
    case BPF_MAP_GET_NEXT_KEY: return attributes.wrote(loaded.next_key, layout_of(loaded.map_fd, 0).key_size);
    case BPF_OBJ_GET_INFO_BY_FD: return mark_object_info(attributes, loaded);
    case BPF_PROG_QUERY:
      return mark_attached(attributes, kQueryOutputs, attributes.value(), attributes.count());
    case BPF_PROG_TEST_RUN:
      if (loaded.test.data_out != 0) attributes.wrote(loaded.test.data_out, loaded.test.data_size_out);
      if (loaded.test.ctx_out != 0) attributes.wrote(loaded.test.ctx_out, loaded.test.ctx_size_out);
      return;
    case BPF_TASK_FD_QUERY:
      if (loaded.task_fd_query.buf != 0)
        attributes.wrote_string(loaded.task_fd_query.buf, loaded.task_fd_query.buf_len + 1ULL);
      return;
    default:
      return is_batch_lookup(command) ? mark_batch(attributes, loaded)
                                      : mark_verifier_log(attributes, loaded);
  }
}

void mark_bpf_failure(const Argument& attributes, int error) {
  const bpf_attr loaded = load_bpf_attributes(attributes);
  const std::uint64_t command = attributes.sibling("cmd");
  mark_verifier_log(attributes, loaded);
  // The last batch, and a list that was cut short.
  if ((is_batch_lookup(command) && error == ENOENT) || (command == BPF_PROG_QUERY && error == ENOSPC))
    mark_bpf_outputs(attributes, 0);
}

}  // namespace

constexpr Shape kBpfAttributes = {check_bpf_command, mark_bpf_outputs, mark_bpf_failure};

}  // namespace mylna::syscalls
