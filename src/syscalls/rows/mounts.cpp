// Mounting file systems, swap and quotas.

#include <sys/quota.h>

#include <linux/dqblk_xfs.h>

#include "syscalls/shapes/buffers.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

// The commands of fsconfig. libc's and the kernel's headers for them cannot be included together.
enum FsconfigCommand : std::uint8_t { kSetFlag, kSetString, kSetBinary, kSetPath, kSetPathEmpty, kSetFd };

constexpr Variant kFsconfigVariants[] = {
    {kSetFlag, {text("key"), i64("value"), i32("aux")}},
    {kSetString, {text("key"), text("value"), i32("aux")}},
    {kSetBinary, {text("key"), in("value", bytes("aux")), i32("aux")}},
    {kSetPath, {text("key"), text("value"), directory("aux")}},
    {kSetPathEmpty, {text("key"), text("value"), directory("aux")}},
    {kSetFd, {text("key"), i64("value"), fd("aux")}},
};
constexpr SubTable kFsconfigCommands = {"cmd", kFsconfigVariants, {i64("key"), i64("value"), i32("aux")}};

constexpr std::uint32_t quota_command(std::uint32_t command) { return command << SUBCMDSHIFT; }

// The limits that Q_SETQUOTA and Q_SETINFO read depend on a mask of valid fields.
constexpr Field kQuotaMask[] = {{"", MYLNA_MEMBER(if_dqblk, dqb_valid)}};
constexpr Field kQuotaInfoMask[] = {{"", MYLNA_MEMBER(if_dqinfo, dqi_valid)}};
constexpr Field kQuotaVersion[] = {{"", MYLNA_MEMBER(fs_quota_statv, qs_version)}};

constexpr Variant kQuotaVariants[] = {
    {quota_command(Q_QUOTAON), {i32("id"), text("addr").or_null()}},
    {quota_command(Q_GETFMT), {unused(), out<std::uint32_t>("addr")}},
    {quota_command(Q_GETINFO), {unused(), out<if_dqinfo>("addr")}},
    {quota_command(Q_SETINFO), {unused(), partly("addr", kQuotaInfoMask)}},
    {quota_command(Q_GETQUOTA), {i32("id"), out<if_dqblk>("addr")}},
    {quota_command(Q_GETNEXTQUOTA), {i32("id"), out<if_nextdqblk>("addr")}},
    {quota_command(Q_SETQUOTA), {i32("id"), partly("addr", kQuotaMask)}},
    {quota_command(Q_XGETQUOTA), {i32("id"), out<fs_disk_quota>("addr")}},
    {quota_command(Q_XGETNEXTQUOTA), {i32("id"), out<fs_disk_quota>("addr")}},
    {quota_command(Q_XGETQSTAT), {unused(), out<fs_quota_stat>("addr")}},
    {quota_command(Q_XGETQSTATV), {unused(), query<fs_quota_statv>("addr", kQuotaVersion)}},
};
constexpr SubTable kQuotaCommands = {"cmd", kQuotaVariants, {}, ~std::uint32_t{SUBCMDMASK}};

constexpr Shape kFileSystemName = {nullptr, [](const Argument& name, std::uint64_t /*result*/) {
                                     name.wrote_string(name.value(), kPageSize);
                                   }};

constexpr Variant kSysfsVariants[] = {{1, {text("path")}},
                                      {2, {i32("fs_index"), shaped("buf", kFileSystemName)}}};
constexpr SubTable kSysfsOptions = {"flags", kSysfsVariants};

// A new mount's options are a string, except for a few file systems that also take a struct.
constexpr Shape kMountOptions = {[](const Argument& options) {
  constexpr std::uint64_t kNoNewMount =
      0x20 | 0x1000 | 0x2000 | 0xF << 17;  // remount, bind, move and propagation
  constexpr std::uint64_t kOldMagic = 0xC0ED0000;
  std::uint64_t flags = options.sibling("flags");
  if ((flags & 0xFFFF0000) == kOldMagic) flags &= 0xFFFF;
  const auto type = options.load<std::array<char, 3>>(options.sibling("type"));
  if ((flags & kNoNewMount) != 0 || !type) return;
  const std::string_view prefix(type->data(), type->size());
  if (prefix != "nfs" && prefix != "cod") options.reads_string(options.label(), options.value(), kPageSize);
}};

constexpr Row kMountTable[] = {
    {MYLNA_CALL(mount),
     {text("source").or_null(), text("target"), text("type").or_null(), i64("flags"),
      shaped("data", kMountOptions).or_null()}},
    {MYLNA_CALL(umount2), {text("path"), i32("flags")}},
    {MYLNA_CALL(pivot_root), {text("new_root"), text("old_root")}},
    {MYLNA_CALL(open_tree), {directory(), text("filename"), i32("flags")}, kOpensFd},
    {kOpenTreeAttr,
     "open_tree_attr",
     {directory(), text("filename"), i32("flags"), in("attr", bytes("size")).or_null(), i64("size")},
     kOpensFd},
    {MYLNA_CALL(move_mount),
     {directory("from_dfd"), text("from_pathname").or_null(), directory("to_dfd"),
      text("to_pathname").or_null(), i32("flags")}},
    {MYLNA_CALL(mount_setattr),
     {directory(), text("path"), i32("flags"), in("attr", bytes("size")), i64("size")}},
    {MYLNA_CALL(fsopen), {text("fs_name").as("filename"), i32("flags")}, kOpensFd},
    {MYLNA_CALL(fsconfig), {fd(), i32("cmd")}, nullptr, &kFsconfigCommands},
    {MYLNA_CALL(fsmount), {fd(), i32("flags"), i32("ms_flags")}, kOpensFd},
    {MYLNA_CALL(fspick), {directory(), text("filename").as("path"), i32("flags")}, kOpensFd},
    {kStatmount,
     "statmount",
     {shaped("req", kSelfSizedIn), shaped("smbuf", kSelfSizedOut, "bufsize"), i64("bufsize"), i32("flags")}},
    {kListmount,
     "listmount",
     {shaped("req", kSelfSizedIn), received("mnt_ids", array_of<std::uint64_t>("nr_mnt_ids")),
      i64("nr_mnt_ids"), i32("flags")}},
    {MYLNA_CALL(ustat), {i32("dev"), out("ubuf", bytes(kUstatSize))}},
    {MYLNA_CALL(sysfs), {i32("flags")}, nullptr, &kSysfsOptions},
    {MYLNA_CALL(swapon), {text("path"), i32("flags")}},
    {MYLNA_CALL(swapoff), {text("path")}},
    {MYLNA_CALL(quotactl), {i32("cmd"), text("special").or_null()}, nullptr, &kQuotaCommands},
    {MYLNA_CALL(quotactl_fd), {fd(), i32("cmd")}, nullptr, &kQuotaCommands},
};

}  // namespace

constexpr std::span<const Row> kMountRows = kMountTable;

}  // namespace mylna::syscalls
