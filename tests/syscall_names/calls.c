// Makes system calls whose every register is undefined and whose memory is unaddressable or undefined, so that a
// checker prints the name of each parameter. Every call is chosen to fail or to do nothing, even for root: paths are
// empty, descriptors are /dev/null, and the ids of objects are invalid. Calls that change the machine, or that send a
// signal to another process, do not belong here.
#define _GNU_SOURCE
#include <asm/ioctls.h>
#include <asm/prctl.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/futex.h>
#include <linux/keyctl.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/memcheck.h>

enum { kNobody = 65534, kNoId = -1, kNoProcess = 0x7ffffff0, kBad = 0x7ff0, kSetSize = 8 };
enum { SYS_cachestat_ = 451, SYS_fchmodat2_, SYS_statmount_ = 457, SYS_listmount_, SYS_lsm_get_self_attr_,
       SYS_lsm_list_modules_ = 461, SYS_mseal_, SYS_setxattrat_, SYS_getxattrat_, SYS_listxattrat_,
       SYS_removexattrat_, SYS_open_tree_attr_, SYS_file_getattr_, SYS_file_setattr_ };

// Zeros that are unaddressable, and zeros that are undefined.
static long hidden[512], blurred[512];
#define P ((long)hidden)
#define U ((long)blurred)
#define AT(...) ((long)&(__VA_ARGS__))

static void announce(const char* text, long* arguments) {
  VALGRIND_MAKE_MEM_DEFINED(hidden, sizeof hidden);
  memset(hidden, 0, sizeof hidden);
  memset(blurred, 0, sizeof blurred);
  VALGRIND_MAKE_MEM_NOACCESS(hidden, sizeof hidden);
  VALGRIND_MAKE_MEM_UNDEFINED(blurred, sizeof blurred);
  VALGRIND_MAKE_MEM_UNDEFINED(arguments, 6 * sizeof *arguments);
  VALGRIND_PRINTF("call %s\n", text);
}

// Each has an instruction of its own, so that no error counts as a repetition.
#define CALL(name, ...)                                                                                   \
  do {                                                                                                    \
    long a[6] = {__VA_ARGS__}, number = SYS_##name;                                                       \
    announce(#name "(" #__VA_ARGS__ ")", a);                                                              \
    register long r10 __asm__("r10") = a[3], r8 __asm__("r8") = a[4], r9 __asm__("r9") = a[5];            \
    __asm__ volatile("syscall" : "+a"(number) : "D"(a[0]), "S"(a[1]), "d"(a[2]), "r"(r10), "r"(r8), "r"(r9) \
                     : "rcx", "r11", "memory");                                                           \
  } while (0)

static long F;

static void descriptors(void) {
  struct iovec two[] = {{hidden, 0}, {hidden, 1}};
  CALL(read, F, P, 1); CALL(write, F, P, 1); CALL(pread64, F, P, 1); CALL(pwrite64, F, P, 1);
  CALL(readv, F, P, 1); CALL(writev, F, P, 1); CALL(preadv, F, P, 1); CALL(pwritev, F, P, 1);
  CALL(preadv2, F, P, 1); CALL(pwritev2, F, P, 1); CALL(vmsplice, F, P, 1);
  CALL(readv, F, AT(two), 2); CALL(writev, F, AT(two), 2); CALL(preadv, F, AT(two), 2); CALL(pwritev, F, AT(two), 2);
  CALL(preadv2, F, AT(two), 2); CALL(pwritev2, F, AT(two), 2); CALL(vmsplice, F, AT(two), 2);
  CALL(lseek, F); CALL(getdents, F, P, 64); CALL(getdents64, F, P, 64);
  CALL(close, 200); CALL(close_range, 200, 201); CALL(dup, F); CALL(dup2, F, 200); CALL(dup3, F, 200);
  CALL(pipe, P); CALL(pipe2, P); CALL(flock, F, kBad);
  CALL(fcntl, F, F_GETFL); CALL(fcntl, F, F_SETFD); CALL(fcntl, F, F_DUPFD); CALL(fcntl, F, F_GETLK, P);
  CALL(fcntl, F, F_SETLK, P); CALL(fcntl, F, F_OFD_GETLK, P); CALL(fcntl, F, F_OFD_SETLK, P);
  CALL(fcntl, F, F_GETOWN_EX, P); CALL(fcntl, F, F_SETOWN_EX, P); CALL(fcntl, F, F_ADD_SEALS);
  CALL(fstat, F, P); CALL(fstatfs, F, P); CALL(fchmod, kNoId); CALL(fchown, kNoId); CALL(fchdir, F);
  CALL(ftruncate, F); CALL(fallocate, F); CALL(fadvise64, F); CALL(readahead, F); CALL(cachestat_, F, P, P);
  CALL(syncfs, kNoId); CALL(fsync, F); CALL(fdatasync, F); CALL(sync_file_range, F);
  CALL(sendfile, F, F, P); CALL(splice, F, P, F, P); CALL(copy_file_range, F, P, F, P); CALL(tee, F, F);
}

static void ioctls(void) {
  CALL(ioctl, F, FIOCLEX); CALL(ioctl, F, TCGETS, P); CALL(ioctl, F, TCSETS, P); CALL(ioctl, F, TCGETA, P);
  CALL(ioctl, F, TCSETA, P); CALL(ioctl, F, TIOCGWINSZ, P); CALL(ioctl, F, TIOCSWINSZ, P); CALL(ioctl, F, TIOCGPGRP, P);
  CALL(ioctl, F, TIOCSPGRP, P); CALL(ioctl, F, TIOCGPTN, P); CALL(ioctl, F, TIOCSPTLCK, P); CALL(ioctl, F, TIOCOUTQ, P);
  CALL(ioctl, F, TIOCMGET, P); CALL(ioctl, F, TIOCMSET, P); CALL(ioctl, F, TCFLSH); CALL(ioctl, F, FIONREAD, P);
  CALL(ioctl, F, FIONBIO, P); CALL(ioctl, F, FIOASYNC, P); CALL(ioctl, F, BLKGETSIZE64, P); CALL(ioctl, F, BLKSSZGET, P);
  CALL(ioctl, F, SIOCGIFCONF, P); CALL(ioctl, F, SIOCGIFINDEX, P); CALL(ioctl, F, SIOCGIFFLAGS, P);
  CALL(ioctl, F, SIOCGIFHWADDR, P); CALL(ioctl, F, SIOCGIFADDR, P); CALL(ioctl, F, SIOCGIFNAME, P);
  CALL(ioctl, F, SIOCSIFFLAGS, P); CALL(ioctl, F, SIOCSIFADDR, P); CALL(ioctl, F, SIOCSIFMTU, P);
  CALL(ioctl, F, SIOCGMIIPHY, P); CALL(ioctl, F, SIOCSIFNETMASK, P);
  CALL(ioctl, F, SIOCSIFHWADDR, P); CALL(ioctl, F, TIOCSSERIAL, P); CALL(ioctl, F, FS_IOC_GETFLAGS, P);
  CALL(ioctl, F, _IOW(0xEE, 1, long), P); CALL(ioctl, F, _IOR(0xEE, 1, long), P);
}

static void paths(void) {
  CALL(open, P); CALL(open, P, O_CREAT); CALL(openat, F, P); CALL(openat, F, P, O_CREAT); CALL(openat2, F, P, P, 24);
  CALL(creat, P); CALL(name_to_handle_at, F, P, P, P); CALL(open_by_handle_at, F, P);
  CALL(stat, P, P); CALL(lstat, P, P); CALL(newfstatat, F, P, P); CALL(statx, F, P, 0, 0, P); CALL(statfs, P, P);
  CALL(access, P); CALL(faccessat, F, P); CALL(faccessat2, F, P); CALL(readlink, P, P, 1); CALL(readlinkat, F, P, P, 1);
  CALL(getcwd, P, 1); CALL(chdir, P); CALL(chroot, P); CALL(umask, 022);
  CALL(mkdir, P); CALL(mkdirat, F, P); CALL(mknod, P); CALL(mknodat, F, P); CALL(rmdir, P); CALL(unlink, P);
  CALL(unlinkat, F, P); CALL(rename, P, P); CALL(renameat, F, P, F, P); CALL(renameat2, F, P, F, P); CALL(link, P, P);
  CALL(linkat, F, P, F, P); CALL(symlink, P, P); CALL(symlinkat, P, F, P); CALL(truncate, P); CALL(chmod, P);
  CALL(fchmodat, F, P); CALL(fchmodat2_, F, P); CALL(chown, P); CALL(lchown, P); CALL(fchownat, F, P);
  CALL(utime, P, P); CALL(utimes, P, P); CALL(futimesat, F, P, P); CALL(utimensat, F, P, P);
}

static void attributes(void) {
  CALL(setxattr, P, P, P, 1); CALL(lsetxattr, P, P, P, 1); CALL(fsetxattr, F, P, P, 1);
  CALL(getxattr, P, P, P, 1); CALL(lgetxattr, P, P, P, 1); CALL(fgetxattr, F, P, P, 1);
  CALL(listxattr, P, P, 1); CALL(llistxattr, P, P, 1); CALL(flistxattr, F, P, 1);
  CALL(removexattr, P, P); CALL(lremovexattr, P, P); CALL(fremovexattr, F, P);
  CALL(setxattrat_, F, P, 0, P, P, 16); CALL(getxattrat_, F, P, 0, P, P, 16); CALL(listxattrat_, F, P, 0, P, 1);
  CALL(removexattrat_, F, P, 0, P); CALL(file_getattr_, F, P, P, 24); CALL(file_setattr_, F, P, P, 24);
  CALL(inotify_init1, kBad); CALL(inotify_add_watch, F, P); CALL(inotify_rm_watch, F);
  CALL(fanotify_init, -1); CALL(fanotify_mark, F, 0, 0, F, P);
}

static void mounts(void) {
  CALL(mount, P, P, P); CALL(umount2, P); CALL(pivot_root, P, P); CALL(open_tree, F, P); CALL(move_mount, F, P, F, P);
  CALL(open_tree_attr_, F, P, 0, P, 32); CALL(mount_setattr, F, P, 0, P, 32); CALL(fsopen, P); CALL(fsmount, F);
  CALL(fsconfig, F, 1, P, P); CALL(fspick, F, P); CALL(statmount_, P, P, 512); CALL(listmount_, P, P, 1);
  CALL(ustat, kNoId, P); CALL(sysfs, 1, P); CALL(quotactl, 0, P); CALL(quotactl_fd, F);
}

static void memory(void) {
  struct iovec one = {hidden, 1};
  CALL(brk, 0); CALL(mmap, 0, 0, 0, MAP_PRIVATE, F); CALL(munmap, 1); CALL(mremap, 1); CALL(mremap, 1, 0, 0, MREMAP_FIXED);
  CALL(mprotect, 1); CALL(pkey_mprotect, 1); CALL(pkey_alloc, kBad); CALL(pkey_free, kNoId); CALL(mseal_, 1);
  CALL(remap_file_pages, 1); CALL(msync, 1); CALL(madvise, 1); CALL(mincore, 1, 1, P); CALL(mlock, 0); CALL(mlock2, 0);
  CALL(munlock, 0); CALL(mlockall, 0); CALL(membarrier, 0); CALL(memfd_create, P); CALL(memfd_secret, kBad);
  CALL(userfaultfd, kBad); CALL(mbind, 1, 0, 0, P, 65); CALL(set_mempolicy, kBad, P, 65); CALL(get_mempolicy, P, P, 65);
  CALL(move_pages, kNoProcess, 1, P, P, P); CALL(process_vm_readv, kNoProcess, P, 1, P, 1);
  CALL(process_vm_writev, kNoProcess, P, 1, P, 1); CALL(process_vm_readv, kNoProcess, AT(one), 1, AT(one), 1);
  CALL(process_vm_writev, kNoProcess, AT(one), 1, AT(one), 1);
}

static void waits(void) {
  const long sized_set[] = {P, kSetSize};
  CALL(poll, P, 1); CALL(ppoll, P, 1, P, P, kSetSize); CALL(select, 8, P, P, P, P); CALL(pselect6, 8, P, P, P, P, P);
  CALL(pselect6, 0, 0, 0, 0, P, AT(sized_set));
  CALL(epoll_create, 0); CALL(epoll_create1, kBad); CALL(epoll_ctl, F, EPOLL_CTL_ADD, F, P); CALL(epoll_wait, F, P, 1);
  CALL(epoll_pwait, F, P, 1, 0, P, kSetSize); CALL(epoll_pwait2, F, P, 1, P, P, kSetSize); CALL(eventfd, 0); CALL(eventfd2, 0);
  CALL(futex, P, FUTEX_WAIT, 1, P); CALL(futex, P, FUTEX_WAKE); CALL(futex, P, FUTEX_REQUEUE, 0, 0, P);
  CALL(futex, P, FUTEX_CMP_REQUEUE, 0, 0, P); CALL(futex, P, FUTEX_WAKE_OP, 0, 0, P);
  CALL(futex, P, FUTEX_WAIT_BITSET, 1, P, 0, 1); CALL(futex, P, FUTEX_WAKE_BITSET, 0, 0, 0, 1);
  CALL(futex, P, FUTEX_UNLOCK_PI); CALL(futex_waitv, P, 1, 0, P); CALL(set_robust_list, 0); CALL(get_robust_list, 0, P, P);
  CALL(io_setup, 0, P); CALL(io_destroy, 0); CALL(io_submit, 0, 0, P); CALL(io_cancel, 0, P, P);
  CALL(io_getevents, 0, 0, 1, P, P); CALL(io_pgetevents, 0, 0, 1, P, P, P);
  CALL(io_uring_setup, 0, P); CALL(io_uring_enter, F, 0, 0, 1, P, kSetSize); CALL(io_uring_register, F, 0, P, 1);
}

static void ipc(void) {
  CALL(shmget, IPC_PRIVATE, 0); CALL(shmat, kNoId); CALL(shmdt, 1); CALL(shmctl, kNoId, IPC_STAT, P);
  CALL(shmctl, kNoId, IPC_SET, P); CALL(shmctl, kNoId, IPC_INFO, P); CALL(shmctl, kNoId, SHM_INFO, P);
  CALL(semget, IPC_PRIVATE, -1); CALL(semop, kNoId, P, 1); CALL(semtimedop, kNoId, P, 1, P);
  CALL(semctl, kNoId, 0, IPC_STAT, P); CALL(semctl, kNoId, 0, IPC_SET, P); CALL(semctl, kNoId, 0, IPC_INFO, P);
  CALL(semctl, kNoId, 0, SETVAL); CALL(msgget, kNoProcess); CALL(msgsnd, kNoId, P, 1); CALL(msgrcv, kNoId, P, 1);
  CALL(msgctl, kNoId, IPC_STAT, P); CALL(msgctl, kNoId, IPC_SET, P); CALL(msgctl, kNoId, IPC_INFO, P);
  CALL(mq_open, P, O_CREAT, 0, P); CALL(mq_unlink, P); CALL(mq_timedsend, F, P, 1, 0, P);
  CALL(mq_timedreceive, F, P, 1, P, P); CALL(mq_notify, F, P); CALL(mq_getsetattr, F, P, P);
}

static void sockets(void) {
  struct iovec two[] = {{hidden, 0}, {hidden, 1}};
  struct mmsghdr message = {{hidden, 16, two, 2, hidden, 16}};
  socklen_t length = 16;
  struct sockaddr_in6 address = {0};
  CALL(socket, kBad); CALL(socketpair, kBad, 0, 0, P); CALL(listen, F); CALL(shutdown, F);
  for (const int* family = (const int[]){AF_UNIX, AF_INET, AF_INET6, AF_NETLINK, 0}; *family != 0; family++) {
    address.sin6_family = *family;
    VALGRIND_MAKE_MEM_UNDEFINED(&address, sizeof address);
    CALL(bind, F, AT(address), sizeof address);
    CALL(connect, F, AT(address), sizeof address);
    CALL(sendto, F, P, 1, 0, AT(address), sizeof address);
  }
  CALL(accept, F, P, P); CALL(accept, F, P, AT(length)); CALL(accept4, F, P, P); CALL(accept4, F, P, AT(length));
  CALL(getsockname, F, P, P); CALL(getsockname, F, P, AT(length)); CALL(getpeername, F, P, P);
  CALL(getpeername, F, P, AT(length)); CALL(recvfrom, F, P, 1, 0, P, P); CALL(recvfrom, F, P, 1, 0, P, AT(length));
  CALL(setsockopt, F, SOL_SOCKET, SO_LINGER, P, 8); CALL(setsockopt, F, SOL_SOCKET, SO_ATTACH_FILTER, P, 16);
  CALL(getsockopt, F, SOL_SOCKET, SO_LINGER, P, P); CALL(getsockopt, F, SOL_SOCKET, SO_LINGER, P, AT(length));
  CALL(sendmsg, F, P); CALL(recvmsg, F, P); CALL(sendmmsg, F, P, 1); CALL(recvmmsg, F, P, 1, 0, P);
  CALL(sendmsg, F, AT(message)); CALL(recvmsg, F, AT(message)); CALL(sendmmsg, F, AT(message), 1);
  CALL(recvmmsg, F, AT(message), 1);
  message.msg_hdr.msg_iov = (struct iovec*)hidden;
  CALL(sendmsg, F, AT(message.msg_hdr)); CALL(recvmsg, F, AT(message.msg_hdr));
}

static void signals(void) {
  const long self = getpid();
  CALL(rt_sigaction, SIGUSR1, U, P, kSetSize); CALL(rt_sigprocmask, SIG_BLOCK, P, P, kSetSize);
  CALL(rt_sigpending, P, kSetSize); CALL(rt_sigtimedwait, P, P, P, kSetSize); CALL(sigaltstack, U, P);
  CALL(kill, self, 0); CALL(tkill, self, 0); CALL(tgkill, self, self, 0); CALL(rt_sigqueueinfo, self, 0, P);
  CALL(rt_tgsigqueueinfo, self, self, 0, P); CALL(pidfd_send_signal, F, 0, P);
  CALL(signalfd, F, P, kSetSize); CALL(signalfd4, F, P, kSetSize);
}

static void processes(void) {
  const long strings[] = {P, P, 0};
  struct iovec registers = {hidden, 8};
  CALL(execve, P, P, P); CALL(execve, P, AT(strings), AT(strings)); CALL(execveat, F, P, AT(strings), AT(strings));
  CALL(wait4, kNoProcess, P, WNOHANG, P); CALL(waitid, P_PID, kNoProcess, P, WNOHANG, P);
  CALL(unshare, 0); CALL(setns, F); CALL(personality, 0xffffffff); CALL(pidfd_open, kNoProcess); CALL(pidfd_getfd, F);
  CALL(getrlimit, RLIMIT_CORE, P); CALL(setrlimit, RLIMIT_CORE, P); CALL(prlimit64, 0, RLIMIT_CORE, P, P);
  CALL(getrusage, 0, P); CALL(getpgid, 0); CALL(setpgid, kNoProcess); CALL(getsid, 0);
  CALL(getresuid, P, P, P); CALL(getresgid, P, P, P); CALL(setuid, kNoId); CALL(setgid, kNoId); CALL(setfsuid, kNoId);
  CALL(setfsgid, kNoId); CALL(setreuid, kNoId, kNoId); CALL(setregid, kNoId, kNoId); CALL(setresuid, kNoId, kNoId, kNoId);
  CALL(setresgid, kNoId, kNoId, kNoId); CALL(getgroups, 1, P); CALL(setgroups, 1, P);
  CALL(getpriority, 0); CALL(setpriority, kBad); CALL(ioprio_get, kBad); CALL(ioprio_set, kBad);
  CALL(sched_setparam, kNoProcess, P); CALL(sched_getparam, 0, P); CALL(sched_setscheduler, kNoProcess, 0, P);
  CALL(sched_getscheduler, 0); CALL(sched_get_priority_max, 0); CALL(sched_get_priority_min, 0);
  CALL(sched_rr_get_interval, 0, P); CALL(sched_setattr, kNoProcess, P); CALL(sched_getattr, 0, P, 48);
  CALL(sched_setaffinity, kNoProcess, 8, P); CALL(sched_getaffinity, 0, 128, P); CALL(getcpu, P, P);
  CALL(prctl, PR_SET_NAME, P); CALL(prctl, PR_GET_NAME, P); CALL(prctl, PR_GET_PDEATHSIG, P); CALL(prctl, PR_SET_PDEATHSIG);
  CALL(prctl, PR_GET_DUMPABLE); CALL(prctl, PR_SET_DUMPABLE, kBad); CALL(prctl, PR_CAPBSET_READ);
  CALL(prctl, PR_SET_NO_NEW_PRIVS, kBad); CALL(prctl, PR_SET_SECCOMP, 2, P); CALL(prctl, PR_SET_KEEPCAPS, kBad);
  CALL(prctl, PR_CAPBSET_DROP, kBad); CALL(prctl, PR_SET_PTRACER); CALL(prctl, PR_SET_TIMING); CALL(prctl, PR_SET_TSC, kBad);
  CALL(prctl, PR_GET_CHILD_SUBREAPER, P); CALL(prctl, PR_SET_VMA, 0, 0, 0, P); CALL(arch_prctl, ARCH_GET_FS, P);
  CALL(ptrace, PTRACE_PEEKDATA, kNoProcess, 0, P); CALL(ptrace, PTRACE_GETREGS, kNoProcess, 0, P);
  CALL(ptrace, PTRACE_SETREGS, kNoProcess, 0, P); CALL(ptrace, PTRACE_GETSIGINFO, kNoProcess, 0, P);
  CALL(ptrace, PTRACE_GETREGSET, kNoProcess, 0, P); CALL(ptrace, PTRACE_GETREGSET, kNoProcess, 0, AT(registers));
  CALL(ptrace, PTRACE_SETREGSET, kNoProcess, 0, AT(registers)); CALL(kcmp, kNoProcess, kNoProcess);
  CALL(perf_event_open, P, kNoProcess, -1, -1);
}

static void security(void) {
  const unsigned header[] = {0x20080522, kNoProcess};
  CALL(capget, P, P); CALL(capset, P, P); CALL(capget, AT(header), P); CALL(capset, AT(header), P);
  CALL(add_key, P, P, P, 1); CALL(request_key, P, P, P); CALL(keyctl, KEYCTL_UPDATE, 0, P, 1);
  CALL(keyctl, KEYCTL_DESCRIBE, 0, P, 1); CALL(keyctl, KEYCTL_READ, 0, P, 1); CALL(keyctl, KEYCTL_SEARCH, 0, P, P);
  CALL(keyctl, KEYCTL_GET_KEYRING_ID); CALL(keyctl, KEYCTL_LINK); CALL(keyctl, KEYCTL_UNLINK); CALL(keyctl, KEYCTL_REVOKE);
  CALL(keyctl, KEYCTL_CHOWN); CALL(keyctl, KEYCTL_SETPERM); CALL(keyctl, KEYCTL_CLEAR); CALL(keyctl, KEYCTL_NEGATE);
  CALL(keyctl, KEYCTL_INSTANTIATE, 0, P, 1); CALL(keyctl, KEYCTL_SET_TIMEOUT); CALL(keyctl, KEYCTL_ASSUME_AUTHORITY);
  CALL(keyctl, KEYCTL_SET_REQKEY_KEYRING, kBad); CALL(keyctl, KEYCTL_JOIN_SESSION_KEYRING, P);
  CALL(landlock_create_ruleset, P, 8); CALL(landlock_add_rule, F, 1, P); CALL(landlock_restrict_self, F);
  CALL(lsm_get_self_attr_, 0, P, P); CALL(lsm_list_modules_, P, P);
  CALL(uname, P); CALL(sysinfo, P); CALL(getrandom, P, 1); CALL(syslog, 3, P, 1);
}

static void clocks(void) {
  CALL(time, P); CALL(times, P); CALL(gettimeofday, P, P); CALL(clock_gettime, 0, P); CALL(clock_getres, 0, P);
  CALL(clock_settime, kBad, P); CALL(adjtimex, P); CALL(clock_adjtime, kBad, P); CALL(nanosleep, P, P);
  CALL(clock_nanosleep, 0, 0, P, P); CALL(alarm, 0); CALL(getitimer, 0, P); CALL(setitimer, 0, P, P);
  CALL(timer_create, kBad, P, P); CALL(timer_settime, kNoId, 0, P, P); CALL(timer_gettime, kNoId, P);
  CALL(timer_getoverrun, kNoId); CALL(timer_delete, kNoId); CALL(timerfd_create, kBad); CALL(timerfd_settime, F, 0, P, P);
  CALL(timerfd_gettime, F, P);
}

int main(void) {
  if (geteuid() == 0 && setuid(kNobody) != 0) return 1;
  F = open("/dev/null", O_RDWR);
  descriptors(), ioctls(), paths(), attributes(), mounts(), memory(), waits(), ipc(), sockets(), signals(), processes();
  security(), clocks();
  return 0;
}
