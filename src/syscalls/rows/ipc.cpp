// System V objects and POSIX message queues.

#include <fcntl.h>
#include <mqueue.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

#include "syscalls/shapes/buffers.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

// libc may add IPC_64 to a command.
constexpr std::uint32_t kIpcCommandMask = 0xff;

// Every kind of object begins with its permissions. The kernel reads 16 bits of the mode.
constexpr Field kPermissionFields[] = {
    {"", MYLNA_MEMBER(ipc_perm, uid)}, {"", MYLNA_MEMBER(ipc_perm, gid)}, {"", offsetof(ipc_perm, mode), 2}};
constexpr Field kQueueFields[] = {kPermissionFields[0],
                                  kPermissionFields[1],
                                  kPermissionFields[2],
                                  {"", MYLNA_MEMBER(msqid_ds, msg_qbytes)}};

constexpr Variant kShmctlVariants[] = {
    {IPC_STAT, {out<shmid_ds>("buf").as("IPC_STAT, arg.buf")}},
    {SHM_STAT, {out<shmid_ds>("buf").as("SHM_STAT, buf")}},
    {SHM_STAT_ANY, {out<shmid_ds>("buf").as("SHM_STAT_ANY, buf")}},
    {IPC_SET, {partly("buf", kPermissionFields).as("IPC_SET, arg.buf")}},
    {IPC_INFO, {out<shminfo>("buf").as("IPC_INFO, buf")}},
    {SHM_INFO, {out<shm_info>("buf").as("SHM_INFO, buf")}},
};
constexpr SubTable kShmctlCommands = {"cmd", kShmctlVariants, {}, kIpcCommandMask};

constexpr Variant kMsgctlVariants[] = {
    {IPC_STAT, {out<msqid_ds>("buf").as("IPC_STAT, buf")}},
    {MSG_STAT, {out<msqid_ds>("buf").as("MSG_STAT, buf")}},
    {MSG_STAT_ANY, {out<msqid_ds>("buf").as("MSG_STAT_ANY, buf")}},
    {IPC_SET, {partly("buf", kQueueFields).as("IPC_SET, arg.buf")}},
    {IPC_INFO, {out<msginfo>("buf").as("IPC_INFO, buf")}},
    {MSG_INFO, {out<msginfo>("buf").as("MSG_INFO, buf")}},
};
constexpr SubTable kMsgctlCommands = {"cmd", kMsgctlVariants, {}, kIpcCommandMask};

// Only the kernel knows how many semaphores a set has.
std::uint64_t semaphore_values_size(const Argument& values) {
  semid_ds status = {};
  if (semctl(static_cast<int>(values.sibling("semid")), 0, IPC_STAT, &status) != 0) return 0;
  return status.sem_nsems * sizeof(unsigned short);
}

constexpr Shape kSemaphoreValuesIn = {[](const Argument& values) {
  values.reads(values.label(), values.value(), semaphore_values_size(values));
}};

constexpr Shape kSemaphoreValuesOut = {[](const Argument& values) {
                                         values.will_write(values.label(), values.value(),
                                                           semaphore_values_size(values));
                                       },
                                       [](const Argument& values, std::uint64_t /*result*/) {
                                         values.wrote(values.value(), semaphore_values_size(values));
                                       }};

constexpr Variant kSemctlVariants[] = {
    {IPC_STAT, {out<semid_ds>("arg").as("IPC_STAT, arg.buf")}},
    {SEM_STAT, {out<semid_ds>("arg").as("SEM_STAT, arg.buf")}},
    {SEM_STAT_ANY, {out<semid_ds>("arg").as("SEM_STAT_ANY, arg.buf")}},
    {IPC_SET, {partly("arg", kPermissionFields).as("IPC_SET, arg.buf")}},
    {IPC_INFO, {out<seminfo>("arg").as("IPC_INFO, arg.buf")}},
    {SEM_INFO, {out<seminfo>("arg").as("SEM_INFO, arg.buf")}},
    {GETALL, {shaped("arg", kSemaphoreValuesOut).as("IPC_GETALL, arg.array")}},
    {SETALL, {shaped("arg", kSemaphoreValuesIn).as("IPC_SETALL, arg.array")}},
    {SETVAL, {i32("arg")}},
};
constexpr SubTable kSemctlCommands = {"cmd", kSemctlVariants, {}, kIpcCommandMask};

constexpr Shape kQueuedMessageIn = {[](const Argument& message) {
  message.reads("msgp->mtype", message.value(), sizeof(long));
  message.reads("msgp->mtext", message.value() + sizeof(long), message.count());
}};

constexpr Shape kQueuedMessageOut = {
    [](const Argument& message) {
      message.will_write("msgp->mtype", message.value(), sizeof(long));
      message.will_write("msgp->mtext", message.value() + sizeof(long), message.count());
    },
    [](const Argument& message, std::uint64_t size) { message.wrote(message.value(), sizeof(long) + size); }};

constexpr Field kQueueLimits[] = {{"attr->mq_maxmsg", MYLNA_MEMBER(mq_attr, mq_maxmsg)},
                                  {"attr->mq_msgsize", MYLNA_MEMBER(mq_attr, mq_msgsize)}};
constexpr Field kQueueFlags[] = {{"mqstat->mq_flags", MYLNA_MEMBER(mq_attr, mq_flags)}};

constexpr Row kIpcTable[] = {
    {MYLNA_CALL(shmget), {i32("key"), i64("size"), i32("shmflg")}},
    {MYLNA_CALL(shmat), {i32("shmid"), i64("shmaddr"), i32("shmflg")}},
    {MYLNA_CALL(shmdt), {i64("shmaddr")}},
    {MYLNA_CALL(shmctl), {i32("shmid"), i32("cmd")}, nullptr, &kShmctlCommands},

    {MYLNA_CALL(semget), {i32("key"), i32("nsems"), i32("semflg")}},
    {MYLNA_CALL(semop), {i32("semid"), in("sops", array_of<sembuf>("nsoops")), i32("nsoops")}},
    {MYLNA_CALL(semtimedop),
     {i32("semid"), in("sops", array_of<sembuf>("nsoops")), i32("nsoops"),
      in<timespec>("timeout").or_null()}},
    {MYLNA_CALL(semctl), {i32("semid"), i32("semnum"), i32("cmd")}, nullptr, &kSemctlCommands},

    {MYLNA_CALL(msgget), {i32("key"), i32("msgflg")}},
    {MYLNA_CALL(msgsnd),
     {i32("msqid"), shaped("msgp", kQueuedMessageIn, "msgsz"), i64("msgsz"), i32("msgflg")}},
    {MYLNA_CALL(msgrcv),
     {i32("msqid"), shaped("msgp", kQueuedMessageOut, "msgsz"), i64("msgsz"), i64("msgytp"), i32("msgflg")}},
    {MYLNA_CALL(msgctl), {i32("msqid"), i32("cmd")}, nullptr, &kMsgctlCommands},

    {MYLNA_CALL(mq_open),
     {text("name"), i32("oflag"), i32("mode").only_if(has_any<1, O_CREAT>),
      partly("attr", kQueueLimits).or_null().only_if(has_any<1, O_CREAT>)},
     kOpensFd},
    {MYLNA_CALL(mq_unlink), {text("name")}},
    {MYLNA_CALL(mq_timedsend),
     {fd("mqdes"), in("msg_ptr", bytes("msg_len")), i64("msg_len"), i32("msg_prio"),
      in<timespec>("abs_timeout").or_null()}},
    {MYLNA_CALL(mq_timedreceive),
     {fd("mqdes"), received("msg_ptr", bytes("msg_len")), i64("msg_len"), out<unsigned>("msg_prio").or_null(),
      in<timespec>("abs_timeout").or_null()}},
    {MYLNA_CALL(mq_notify), {fd("mqdes"), shaped("notification", kSigevent).as("notification").or_null()}},
    {MYLNA_CALL(mq_getsetattr),
     {fd("mqdes"), partly("mqstat", kQueueFlags).or_null(), out<mq_attr>("omqstat").or_null()}},
};

}  // namespace

constexpr std::span<const Row> kIpcRows = kIpcTable;

}  // namespace mylna::syscalls
