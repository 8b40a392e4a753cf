// Capabilities, keys, sandboxes and security modules.

#include <linux/capability.h>
#include <linux/keyctl.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>

#include "syscalls/shapes/buffers.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

std::uint64_t capability_data_size(const Argument& data) {
  switch (data.load<std::uint32_t>(data.sibling("header")).value_or(0)) {
    case _LINUX_CAPABILITY_VERSION_1: return sizeof(__user_cap_data_struct);
    case _LINUX_CAPABILITY_VERSION_2:
    case _LINUX_CAPABILITY_VERSION_3: return 2 * sizeof(__user_cap_data_struct);
    default: return 0;
  }
}

constexpr Shape kCapabilitiesIn = {
    [](const Argument& data) { data.reads(data.label(), data.value(), capability_data_size(data)); }};

constexpr Shape kCapabilitiesOut = {
    [](const Argument& data) { data.will_write(data.label(), data.value(), capability_data_size(data)); },
    [](const Argument& data, std::uint64_t /*result*/) {
      data.wrote(data.value(), capability_data_size(data));
    }};

// Without data, capget only negotiates the version.
constexpr Shape kCapabilityHeader = {[](const Argument& header) {
  header.reads(header.label(), header.value(),
               header.sibling("data") != 0 ? sizeof(__user_cap_header_struct) : sizeof(std::uint32_t));
}};

constexpr Param kKey = i32("arg2");

constexpr Variant kKeyctlVariants[] = {
    {KEYCTL_GET_KEYRING_ID, {kKey, i32("arg3")}},
    {KEYCTL_JOIN_SESSION_KEYRING, {text("arg2").or_null()}},
    {KEYCTL_UPDATE, {kKey, in("arg3", bytes("arg4")).or_null(), i64("arg4")}},
    {KEYCTL_REVOKE, {kKey}},
    {KEYCTL_CHOWN, {kKey, i32("arg3"), i32("arg4")}},
    {KEYCTL_SETPERM, {kKey, i32("arg3")}},
    {KEYCTL_DESCRIBE, {kKey, received("arg3", bytes("arg4")).or_null(), i32("arg4")}},
    {KEYCTL_CLEAR, {kKey}},
    {KEYCTL_LINK, {kKey, i32("arg3")}},
    {KEYCTL_UNLINK, {kKey, i32("arg3")}},
    {KEYCTL_SEARCH, {kKey, text("arg3"), text("arg4"), i32("arg5")}},
    {KEYCTL_READ, {kKey, received("arg3", bytes("arg4")).or_null(), i64("arg4")}},
    {KEYCTL_INSTANTIATE, {kKey, in("arg3", bytes("arg4")).or_null(), i64("arg4"), i32("arg5")}},
    {KEYCTL_NEGATE, {kKey, i32("arg3"), i32("arg4")}},
    {KEYCTL_SET_REQKEY_KEYRING, {kKey}},
    {KEYCTL_SET_TIMEOUT, {kKey, i32("arg3")}},
    {KEYCTL_ASSUME_AUTHORITY, {kKey}},
    {KEYCTL_GET_SECURITY, {kKey, received("arg3", bytes("arg4")).or_null(), i64("arg4")}},
    {KEYCTL_INVALIDATE, {kKey}},
    {KEYCTL_GET_PERSISTENT, {kKey, i32("arg3")}},
    {KEYCTL_DH_COMPUTE,
     {in<std::int32_t[3]>("arg2"), received("arg3", bytes("arg4")).or_null(), i64("arg4"), i64("arg5")}},
    {KEYCTL_CAPABILITIES, {out("arg2", bytes("arg3")).or_null(), i64("arg3")}},
};
constexpr SubTable kKeyctlOperations = {"option", kKeyctlVariants};

// Libraries probe for a flag with a null program.
constexpr Variant kSeccompVariants[] = {
    {SECCOMP_SET_MODE_FILTER,
     {shaped("args", kFilterProgram).or_null()},
     has_any<1, SECCOMP_FILTER_FLAG_NEW_LISTENER>},
    {SECCOMP_GET_ACTION_AVAIL, {in<std::uint32_t>("args")}},
    {SECCOMP_GET_NOTIF_SIZES, {out<seccomp_notif_sizes>("args")}},
};
constexpr SubTable kSeccompOperations = {"operation", kSeccompVariants, {i64("args")}};

constexpr std::uint32_t kLandlockPortRule = 2;

constexpr Variant kLandlockVariants[] = {
    {LANDLOCK_RULE_PATH_BENEATH, {in<landlock_path_beneath_attr>("rule_attr"), i32("flags")}},
    {kLandlockPortRule, {in<std::uint64_t[2]>("rule_attr"), i32("flags")}},
};
constexpr SubTable kLandlockRules = {"rule_type", kLandlockVariants};

constexpr Row kSecurityTable[] = {
    {MYLNA_CALL(capget), {shaped("header", kCapabilityHeader), shaped("data", kCapabilitiesOut).or_null()}},
    {MYLNA_CALL(capset), {shaped("header", kCapabilityHeader), shaped("data", kCapabilitiesIn)}},
    {MYLNA_CALL(add_key),
     {text("type"), text("description").or_null(), in("payload", bytes("plen")).or_null(), i64("plen"),
      i32("keyring")}},
    {MYLNA_CALL(request_key),
     {text("type"), text("description"), text("callout_info").or_null(), i32("keyring")}},
    {MYLNA_CALL(keyctl), {i32("option")}, nullptr, &kKeyctlOperations},
    {MYLNA_CALL(seccomp), {i32("operation"), i32("flags")}, nullptr, &kSeccompOperations},
    {MYLNA_CALL(landlock_create_ruleset),
     {in("attr", bytes("size")).or_null(), i64("size"), i32("flags")},
     equals<2, 0>},
    {MYLNA_CALL(landlock_add_rule), {fd("ruleset_fd"), i32("rule_type")}, nullptr, &kLandlockRules},
    {MYLNA_CALL(landlock_restrict_self), {fd_or_none("ruleset_fd"), i32("flags")}},
    {kLsmGetSelfAttr,
     "lsm_get_self_attr",
     {i32("attr"), shaped("ctx", kOutWithLength, "size").or_null(), in_out<std::uint32_t>("size"),
      i32("flags")}},
    {kLsmSetSelfAttr,
     "lsm_set_self_attr",
     {i32("attr"), in("ctx", bytes("size")), i32("size"), i32("flags")}},
    {kLsmListModules,
     "lsm_list_modules",
     {shaped("ids", kOutWithLength, "size").or_null(), in_out<std::uint32_t>("size"), i32("flags")}},
};

}  // namespace

constexpr std::span<const Row> kSecurityRows = kSecurityTable;

}  // namespace mylna::syscalls
