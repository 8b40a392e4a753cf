// Mappings and memory policy. What they do to the address space is the engine's business.

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "syscalls/shapes/buffers.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

std::uint64_t page_count(const Argument& vector) { return page_up(vector.count()) / kPageSize; }

constexpr Shape kBytePerPage = {
    [](const Argument& vector) { vector.will_write(vector.label(), vector.value(), page_count(vector)); },
    [](const Argument& vector, std::uint64_t /*result*/) {
      vector.wrote(vector.value(), page_count(vector));
    }};

// The kernel takes one bit less than `maxnode`, in whole words.
std::uint64_t node_mask_size(const Argument& mask) {
  return mask.count() == 0 ? 0 : align_up(mask.count() - 1, 64) / 8;
}

constexpr Shape kNodeMaskIn = {
    [](const Argument& mask) { mask.reads(mask.label(), mask.value(), node_mask_size(mask)); }};

constexpr Shape kNodeMaskOut = {
    [](const Argument& mask) { mask.will_write(mask.label(), mask.value(), node_mask_size(mask)); },
    [](const Argument& mask, std::uint64_t /*result*/) { mask.wrote(mask.value(), node_mask_size(mask)); }};

// A program may name itself, to copy without the risk of a fault.
constexpr Shape kWrittenRemotely = {[](const Argument& array) {
                                      array.reads(array.label(), array.value(),
                                                  saturated_product(array.count(), sizeof(iovec)));
                                    },
                                    [](const Argument& array, std::uint64_t total) {
                                      if (static_cast<pid_t>(array.sibling("pid")) == getpid())
                                        mark_iovecs(array, array.value(), array.count(), total);
                                    }};

constexpr Row kMemoryTable[] = {
    {MYLNA_CALL(brk), {i64("end_data_segment")}},
    {MYLNA_CALL(mmap),
     {i64("start"), i64("length"), i32("prot"), i32("flags"), fd().only_if(has_none<3, MAP_ANONYMOUS>),
      i64("offset")}},
    {MYLNA_CALL(munmap), {i64("start"), i64("length")}},
    {MYLNA_CALL(mremap),
     {i64("old_addr"), i64("old_size"), i64("new_size"), i32("flags"),
      i64("new_addr").only_if(has_any<3, MREMAP_FIXED>)}},
    {MYLNA_CALL(mprotect), {i64("addr"), i64("len"), i32("prot")}},
    {MYLNA_CALL(pkey_mprotect), {i64("addr"), i64("len"), i32("prot"), i32("pkey")}},
    {MYLNA_CALL(pkey_alloc), {i32("flags"), i32("access_rights")}},
    {MYLNA_CALL(pkey_free), {i32("pkey")}},
    {kMseal, "mseal", {i64("addr"), i64("len"), i64("flags")}},
    {kMapShadowStack, "map_shadow_stack", {i64("addr"), i64("size"), i32("flags")}},
    {MYLNA_CALL(remap_file_pages), {i64("addr"), i64("size_t"), i32("prot"), i64("pgoff"), i32("flags")}},
    {MYLNA_CALL(msync), {i64("start"), i64("length"), i32("flags")}},
    {MYLNA_CALL(madvise), {i64("start"), i64("length"), i32("advice")}},
    {MYLNA_CALL(mincore), {i64("start"), i64("length"), shaped("vec", kBytePerPage, "length")}},
    {MYLNA_CALL(mlock), {i64("addr"), i64("len")}},
    {MYLNA_CALL(mlock2), {i64("addr"), i64("len"), i32("flags")}},
    {MYLNA_CALL(munlock), {i64("addr"), i64("len")}},
    {MYLNA_CALL(mlockall), {i32("flags")}},
    {MYLNA_CALL(munlockall)},
    {MYLNA_CALL(membarrier), {i32("flags"), i32("cmd_flags"), i32("cpu_id").only_if(has_any<1, 1>)}},
    {MYLNA_CALL(memfd_create), {text("uname"), i32("flags")}, kOpensFd},
    {MYLNA_CALL(memfd_secret), {i32("flags")}, kOpensFd},
    {MYLNA_CALL(userfaultfd), {i32("size")}, kOpensFd},

    {MYLNA_CALL(mbind),
     {i64("start"), i64("len"), i32("policy"), shaped("nodemask", kNodeMaskIn, "maxnode").or_null(),
      i64("maxnode"), i32("flags")}},
    {MYLNA_CALL(set_mempolicy),
     {i32("policy"), shaped("nodemask", kNodeMaskIn, "maxnode").or_null(), i64("maxnode")}},
    {MYLNA_CALL(get_mempolicy),
     {out<int>("policy").or_null(), shaped("nodemask", kNodeMaskOut, "maxnode").or_null(), i64("maxnode"),
      i64("addr"), i32("flags")}},
    {MYLNA_CALL(set_mempolicy_home_node), {i64("start"), i64("len"), i64("home_node"), i64("flags")}},
    {MYLNA_CALL(migrate_pages),
     {i32("pid"), i64("maxnode"), shaped("old_nodes", kNodeMaskIn, "maxnode").or_null(),
      shaped("new_nodes", kNodeMaskIn, "maxnode").or_null()}},
    {MYLNA_CALL(move_pages),
     {i32("pid"), i64("nr_pages"), in("pages", array_of<Address>("nr_pages")),
      in("nodes", array_of<int>("nr_pages")).or_null(), out("status", array_of<int>("nr_pages")),
      i32("flags")}},

    {MYLNA_CALL(process_vm_readv),
     {i32("pid"), shaped("lvec", kIovecsOut, "liovcnt").as("lvec[...]"), i64("liovcnt"),
      in("rvec", array_of<iovec>("riovcnt")), i64("riovcnt"), i64("flags")}},
    {MYLNA_CALL(process_vm_writev),
     {i32("pid"), shaped("lvec", kIovecsIn, "liovcnt").as("lvec[...]"), i64("liovcnt"),
      shaped("rvec", kWrittenRemotely, "riovcnt"), i64("riovcnt"), i64("flags")}},
    {MYLNA_CALL(process_madvise),
     {fd_or_none("pidfd"), in("vec", array_of<iovec>("vlen")), i64("vlen"), i32("advice"), i32("flags")}},
    {MYLNA_CALL(process_mrelease), {fd("pidfd"), i32("flags")}},
};

}  // namespace

constexpr std::span<const Row> kMemoryRows = kMemoryTable;

}  // namespace mylna::syscalls
