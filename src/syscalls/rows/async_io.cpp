// Linux's two kinds of asynchronous I/O. What their requests write is followed in aio_tracker.cpp and
// io_uring/.

#include <sys/uio.h>

#include <linux/aio_abi.h>
#include <linux/io_uring.h>

#include <ctime>

#include "syscalls/io_uring/abi.h"
#include "syscalls/shapes/buffers.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

void check_control_block(const Argument& argument, Address address) {
  // aio_data is only handed back, and the kernel stores aio_key.
  argument.reads("iocb", address + offsetof(iocb, aio_rw_flags), sizeof(iocb) - offsetof(iocb, aio_rw_flags));
  const auto block = argument.load<iocb>(address);
  if (!block) return;
  switch (block->aio_lio_opcode) {
    case IOCB_CMD_PREAD: argument.will_write("PREAD", block->aio_buf, block->aio_nbytes); break;
    case IOCB_CMD_PWRITE: argument.reads("PWRITE", block->aio_buf, block->aio_nbytes); break;
    case IOCB_CMD_PREADV:
      check_iovecs(argument, {"PREADV", "PREADV(iov[i])"}, block->aio_buf, block->aio_nbytes,
                   Direction::kFromKernel);
      break;
    case IOCB_CMD_PWRITEV:
      check_iovecs(argument, {"PWRITEV", "PWRITEV(iov[i])"}, block->aio_buf, block->aio_nbytes,
                   Direction::kToKernel);
      break;
    default: break;
  }
}

constexpr Shape kControlBlocks = {
    [](const Argument& array) {
      for (std::int64_t i = 0; i < static_cast<std::int64_t>(array.count()); ++i) {
        const Address slot = array.value() + i * sizeof(Address);
        array.reads(array.label(), slot, sizeof(Address));
        const auto block = array.load<Address>(slot);
        if (!block) return;
        check_control_block(array, *block);
      }
    },
    [](const Argument& array, std::uint64_t submitted) {
      for (std::uint64_t i = 0; i < submitted; ++i) {
        if (const auto block = array.load<Address>(array.value() + i * sizeof(Address)))
          array.wrote(*block + offsetof(iocb, aio_key), sizeof(iocb::aio_key));
      }
    }};

constexpr Field kControlBlockKey[] = {{"", MYLNA_MEMBER(iocb, aio_key)}};

constexpr Param kCompletedEvents = received("events", array_of<io_event>("nr"));

constexpr Field kRingSettings[] = {{"", offsetof(io_uring_params, flags), sizeof(std::uint32_t)},
                                   {"", MYLNA_MEMBER(io_uring_params, resv)}};

// With IORING_SETUP_REGISTERED_FD_ONLY the result is no descriptor, which only the struct tells.
constexpr Shape kRingParameters = {
    [](const Argument& parameters) {
      for (const Field& field : kRingSettings)
        parameters.reads(parameters.label(), parameters.value() + field.offset, field.size);
      parameters.will_write(parameters.label(), parameters.value(), sizeof(io_uring_params));
    },
    [](const Argument& parameters, std::uint64_t result) {
      parameters.wrote(parameters.value(), sizeof(io_uring_params));
      const auto loaded = parameters.load<io_uring_params>(parameters.value());
      if (loaded && (loaded->flags & io_uring::kSetupRegisteredFdOnly) == 0)
        parameters.observer().opened_fd(static_cast<int>(result));
    }};

constexpr Shape kWaitArguments = {[](const Argument& wait) {
  wait.reads(wait.label(), wait.value(), sizeof(io_uring_getevents_arg));
  const auto loaded = wait.load<io_uring_getevents_arg>(wait.value());
  if (loaded && loaded->sigmask != 0) wait.reads("arg->sigmask", loaded->sigmask, sizeof(KernelSigset));
  if (loaded && loaded->ts != 0) wait.reads("arg->ts", loaded->ts, sizeof(timespec));
}};

constexpr Variant kEnterVariants[] = {
    {IORING_ENTER_GETEVENTS, {in<KernelSigset>("sig").or_null(), i64("sigsz").only_if(is_given<4>)}},
    {IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG, {shaped("arg", kWaitArguments), i64("argsz")}},
};
constexpr SubTable kEnterModes = {
    "flags",
    kEnterVariants,
    {},
    IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG | io_uring::kEnterRegisteredArgument};

std::uint64_t probe_size(const Argument& probe) {
  return sizeof(io_uring_probe) + probe.count() * sizeof(io_uring_probe_op);
}

// The kernel insists on a cleared probe.
constexpr Shape kOperationProbe = {
    [](const Argument& probe) { probe.reads(probe.label(), probe.value(), probe_size(probe)); }};

constexpr Field kBufferGroup[] = {{"", 0, sizeof(std::uint32_t)}};
constexpr Field kRingSizes[] = {{"", MYLNA_MEMBER(io_uring_params, sq_entries)},
                                {"", MYLNA_MEMBER(io_uring_params, flags)}};

constexpr Param kRegisteredCount = i32("nr_args");

constexpr Variant kRegisterVariants[] = {
    {IORING_REGISTER_BUFFERS, {in("arg", array_of<iovec>("nr_args")), kRegisteredCount}},
    {IORING_REGISTER_FILES, {in("arg", array_of<int>("nr_args")), kRegisteredCount}},
    {IORING_REGISTER_EVENTFD, {in<int>("arg"), kRegisteredCount}},
    {IORING_REGISTER_EVENTFD_ASYNC, {in<int>("arg"), kRegisteredCount}},
    {IORING_REGISTER_FILES_UPDATE, {in<io_uring_files_update>("arg"), kRegisteredCount}},
    {IORING_REGISTER_PROBE, {shaped("arg", kOperationProbe, "nr_args"), kRegisteredCount}},
    {IORING_REGISTER_FILES2, {in("arg", bytes("nr_args")), kRegisteredCount}},
    {IORING_REGISTER_FILES_UPDATE2, {in("arg", bytes("nr_args")), kRegisteredCount}},
    {IORING_REGISTER_BUFFERS2, {in("arg", bytes("nr_args")), kRegisteredCount}},
    {IORING_REGISTER_BUFFERS_UPDATE, {in("arg", bytes("nr_args")), kRegisteredCount}},
    {IORING_REGISTER_IOWQ_AFF, {in("arg", bytes("nr_args")), kRegisteredCount}},
    {IORING_REGISTER_IOWQ_MAX_WORKERS, {in_out<IntPair>("arg"), kRegisteredCount}},
    {IORING_REGISTER_RING_FDS, {in_out("arg", array_of<io_uring_rsrc_update>("nr_args")), kRegisteredCount}},
    {IORING_UNREGISTER_RING_FDS, {in("arg", array_of<io_uring_rsrc_update>("nr_args")), kRegisteredCount}},
    {IORING_REGISTER_PBUF_RING, {in<io_uring_buf_reg>("arg"), kRegisteredCount}},
    {IORING_UNREGISTER_PBUF_RING, {in<io_uring_buf_reg>("arg"), kRegisteredCount}},
    {IORING_REGISTER_SYNC_CANCEL, {in<io_uring_sync_cancel_reg>("arg"), kRegisteredCount}},
    {IORING_REGISTER_FILE_ALLOC_RANGE, {in<io_uring_file_index_range>("arg"), kRegisteredCount}},
    {io_uring::kRegisterBufferRingStatus, {query<std::uint32_t[10]>("arg", kBufferGroup), kRegisteredCount}},
    {io_uring::kUnregisterBusyPoll, {out<std::uint32_t[4]>("arg").or_null(), kRegisteredCount}},
    {io_uring::kRegisterResize, {query<io_uring_params>("arg", kRingSizes), kRegisteredCount}},
};
constexpr SubTable kRegisterOperations = {
    "opcode", kRegisterVariants, {i64("arg"), kRegisteredCount}, ~io_uring::kRegisterByIndex};

constexpr Row kAsyncIoTable[] = {
    {MYLNA_CALL(io_setup), {i32("nr_events"), in_out<aio_context_t>("ctxp")}},
    {MYLNA_CALL(io_destroy), {i64("ctx")}},
    {MYLNA_CALL(io_submit), {i64("ctx_id"), i64("nr"), shaped("iocbpp", kControlBlocks, "nr")}},
    {MYLNA_CALL(io_cancel), {i64("ctx_id"), partly("iocb", kControlBlockKey)}},
    {MYLNA_CALL(io_getevents),
     {i64("ctx_id"), i64("min_nr"), i64("nr"), kCompletedEvents, in<timespec>("timeout").or_null()}},
    {MYLNA_CALL(io_pgetevents),
     {i64("ctx_id"), i64("min_nr"), i64("nr"), kCompletedEvents, in<timespec>("timeout").or_null(),
      shaped("usig", kSizedSigset).or_null().as("usig->sigmask")}},

    {MYLNA_CALL(io_uring_setup), {i32("entries"), shaped("p", kRingParameters)}},
    {MYLNA_CALL(io_uring_enter),
     {fd().only_if(has_none<3, IORING_ENTER_REGISTERED_RING>), i32("to_submit"), i32("min_complete"),
      i32("flags")},
     nullptr,
     &kEnterModes},
    {MYLNA_CALL(io_uring_register),
     {fd_or_none("fd").only_if(has_none<1, io_uring::kRegisterByIndex>), i32("opcode")},
     nullptr,
     &kRegisterOperations},
};

}  // namespace

constexpr std::span<const Row> kAsyncIoRows = kAsyncIoTable;

}  // namespace mylna::syscalls
