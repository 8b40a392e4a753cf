// Extended attributes, and watching files for changes.

#include <sys/fanotify.h>

#include "syscalls/argument.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

constexpr Shape kXattrArgsIn = {[](const Argument& args) {
  args.reads(args.label(), args.value(), args.count());
  if (const auto loaded = args.load<XattrArgs>(args.value()))
    args.reads("args->value", loaded->value, loaded->size);
}};

constexpr Shape kXattrArgsOut = {[](const Argument& args) {
                                   args.reads(args.label(), args.value(), args.count());
                                   if (const auto loaded = args.load<XattrArgs>(args.value()))
                                     args.will_write("args->value", loaded->value, loaded->size);
                                 },
                                 [](const Argument& args, std::uint64_t size) {
                                   if (const auto loaded = args.load<XattrArgs>(args.value()))
                                     args.wrote(loaded->value, std::min<std::uint64_t>(size, loaded->size));
                                 }};

constexpr Row kAttributeTable[] = {
    {MYLNA_CALL(setxattr),
     {text("path"), text("name"), in("value", bytes("size")), i64("size"), i32("flags")}},
    {MYLNA_CALL(lsetxattr),
     {text("path"), text("name"), in("value", bytes("size")), i64("size"), i32("flags")}},
    {MYLNA_CALL(fsetxattr), {fd(), text("name"), in("value", bytes("size")), i64("size"), i32("flags")}},
    {MYLNA_CALL(getxattr), {text("path"), text("name"), received("value", bytes("size")), i64("size")}},
    {MYLNA_CALL(lgetxattr), {text("path"), text("name"), received("value", bytes("size")), i64("size")}},
    {MYLNA_CALL(fgetxattr), {fd(), text("name"), received("value", bytes("size")), i64("size")}},
    {MYLNA_CALL(listxattr), {text("path"), received("list", bytes("size")), i64("size")}},
    {MYLNA_CALL(llistxattr), {text("path"), received("list", bytes("size")), i64("size")}},
    {MYLNA_CALL(flistxattr), {fd(), received("list", bytes("size")), i64("size")}},
    {MYLNA_CALL(removexattr), {text("path"), text("name")}},
    {MYLNA_CALL(lremovexattr), {text("path"), text("name")}},
    {MYLNA_CALL(fremovexattr), {fd(), text("name")}},
    {kSetxattrat,
     "setxattrat",
     {directory(), text("path").or_null(), i32("at_flags"), text("name"),
      shaped("args", kXattrArgsIn, "size"), i64("size")}},
    {kGetxattrat,
     "getxattrat",
     {directory(), text("path").or_null(), i32("at_flags"), text("name"),
      shaped("args", kXattrArgsOut, "size"), i64("size")}},
    {kListxattrat,
     "listxattrat",
     {directory(), text("path").or_null(), i32("at_flags"), received("list", bytes("size")), i64("size")}},
    {kRemovexattrat, "removexattrat", {directory(), text("path").or_null(), i32("at_flags"), text("name")}},
    {kFileGetattr,
     "file_getattr",
     {directory(), text("filename").or_null(), out("ufattr", bytes("usize")), i64("usize"), i32("at_flags")}},
    {kFileSetattr,
     "file_setattr",
     {directory(), text("filename").or_null(), in("ufattr", bytes("usize")), i64("usize"), i32("at_flags")}},

    {MYLNA_CALL(inotify_init), {}, kOpensFd},
    registers_as("inotify_init", {MYLNA_CALL(inotify_init1), {i32("flag")}, kOpensFd}),
    {MYLNA_CALL(inotify_add_watch), {fd(), text("path"), i32("mask")}},
    {MYLNA_CALL(inotify_rm_watch), {fd(), i32("wd")}},
    {MYLNA_CALL(fanotify_init), {i32("flags"), i32("event_f_flags")}, kOpensFd},
    registers_as(
        "sys_fanotify_mark",
        {MYLNA_CALL(fanotify_mark),
         {fd("fanotify_fd"), i32("flags"), i64("mask"), directory().only_if(has_none<1, FAN_MARK_FLUSH>),
          text("pathname").as("path").or_null().only_if(has_none<1, FAN_MARK_FLUSH>)}}),
};

}  // namespace

constexpr std::span<const Row> kAttributeRows = kAttributeTable;

}  // namespace mylna::syscalls
