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

// The size of what a key's operation has made is the result. A struct of lengths bounds it.
constexpr Shape kKeyOutput = {
    nullptr, [](const Argument& output, std::uint64_t size) { output.wrote(output.value(), size); }};

// Errors name the operation, as in keyctl(KEYCTL_READ)(buflen).
#define MYLNA_KEYCTL(operation, ...) \
  { operation, {__VA_ARGS__}, nullptr, nullptr, "keyctl(" #operation ")" }

constexpr Variant kKeyctlVariants[] = {
    MYLNA_KEYCTL(KEYCTL_GET_KEYRING_ID, i32("id"), i32("create")),
    MYLNA_KEYCTL(KEYCTL_JOIN_SESSION_KEYRING, text("name").as("KEYCTL_JOIN_SESSION_KEYRING, name").or_null()),
    MYLNA_KEYCTL(KEYCTL_UPDATE, i32("key"),
                 in("payload", bytes("plen")).as("KEYCTL_UPDATE, payload").or_null(), i64("plen")),
    MYLNA_KEYCTL(KEYCTL_REVOKE, i32("id")),
    MYLNA_KEYCTL(KEYCTL_CHOWN, i32("id"), i32("uid"), i32("gid")),
    MYLNA_KEYCTL(KEYCTL_SETPERM, i32("id"), i32("perm")),
    MYLNA_KEYCTL(KEYCTL_DESCRIBE, i32("id"),
                 received("buffer", bytes("buflen")).as("KEYCTL_DESCRIBE, buffer").or_null(), i32("buflen")),
    MYLNA_KEYCTL(KEYCTL_CLEAR, i32("keyring")),
    MYLNA_KEYCTL(KEYCTL_LINK, i32("keyring"), i32("key")),
    MYLNA_KEYCTL(KEYCTL_UNLINK, i32("keyring"), i32("key")),
    MYLNA_KEYCTL(KEYCTL_SEARCH, i32("keyring"), text("type").as("sys_keyctl", "KEYCTL_SEARCH, type"),
                 text("description").as("sys_keyctl", "KEYCTL_SEARCH, description"), i32("destring")),
    MYLNA_KEYCTL(KEYCTL_READ, i32("keyring"),
                 received("buffer", bytes("buflen")).as("KEYCTL_READ, buffer").or_null(), i64("buflen")),
    MYLNA_KEYCTL(KEYCTL_INSTANTIATE, i32("key"),
                 in("payload", bytes("plen")).as("KEYCTL_INSTANTIATE, payload").or_null(), i64("plen"),
                 i32("keyring")),
    MYLNA_KEYCTL(KEYCTL_NEGATE, i32("key"), i32("timeout"), i32("keyring")),
    MYLNA_KEYCTL(KEYCTL_SET_REQKEY_KEYRING, i32("reqkey_defl")),
    MYLNA_KEYCTL(KEYCTL_SET_TIMEOUT, i32("key"), i32("timeout")),
    MYLNA_KEYCTL(KEYCTL_ASSUME_AUTHORITY, i32("key")),
    MYLNA_KEYCTL(KEYCTL_GET_SECURITY, i32("key"), received("buffer", bytes("buflen")).or_null(),
                 i64("buflen")),
    MYLNA_KEYCTL(KEYCTL_REJECT, i32("key"), i32("timeout"), i32("error"), i32("keyring")),
    MYLNA_KEYCTL(KEYCTL_INVALIDATE, i32("key")),
    MYLNA_KEYCTL(KEYCTL_GET_PERSISTENT, i32("uid"), i32("keyring")),
    MYLNA_KEYCTL(KEYCTL_DH_COMPUTE, in<std::int32_t[3]>("params"),
                 received("buffer", bytes("buflen")).or_null(), i64("buflen"), i64("kdf")),
    MYLNA_KEYCTL(KEYCTL_PKEY_QUERY, i32("key"), i64("reserved"), text("info"),
                 out<keyctl_pkey_query>("query")),
    MYLNA_KEYCTL(KEYCTL_PKEY_ENCRYPT, i64("params"), text("info"), i64("in"), shaped("out", kKeyOutput)),
    MYLNA_KEYCTL(KEYCTL_PKEY_DECRYPT, i64("params"), text("info"), i64("in"), shaped("out", kKeyOutput)),
    MYLNA_KEYCTL(KEYCTL_PKEY_SIGN, i64("params"), text("info"), i64("in"), shaped("out", kKeyOutput)),
    MYLNA_KEYCTL(KEYCTL_CAPABILITIES, out("buffer", bytes("buflen")).or_null(), i64("buflen")),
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
     {text("type"), text("description").or_null(),
      in("payload", bytes("plen")).as("request_key", "payload").or_null(), i64("plen"), i32("keyring")}},
    {MYLNA_CALL(request_key),
     {text("type"), text("description"), text("callout_info").or_null(), i32("keyring")}},
    {MYLNA_CALL(keyctl), {i32("option")}, nullptr, &kKeyctlOperations},
    {MYLNA_CALL(seccomp), {i32("operation"), i32("flags")}, nullptr, &kSeccompOperations},
    {MYLNA_CALL(landlock_create_ruleset),
     {in("attr", bytes("size")).as("value").or_null(), i64("size"), i32("flags")},
     equals<2, 0>},
    {MYLNA_CALL(landlock_add_rule), {fd("ruleset_fd"), i32("rule_type")}, nullptr, &kLandlockRules},
    registers_as("landlock_create_ruleset",
                 {MYLNA_CALL(landlock_restrict_self), {fd_or_none("ruleset_fd"), i32("flags")}}),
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
