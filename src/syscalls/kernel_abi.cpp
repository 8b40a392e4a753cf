// The rows take their sizes from the headers. These are the sizes that the kernel copies.

#include "syscalls/kernel_abi.h"

#include <asm/termbits.h>
#include <fcntl.h>
#include <mqueue.h>
#include <net/if.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysinfo.h>
#include <sys/times.h>
#include <sys/timex.h>
#include <sys/user.h>
#include <sys/utsname.h>

#include <csignal>
#include <ctime>

namespace mylna::syscalls {

static_assert(sizeof(KernelSigaction) == 32);
static_assert(sizeof(KernelSigset) * 8 == _NSIG - 1);
static_assert(sizeof(siginfo_t) == 128 && sizeof(stack_t) == 24 && sizeof(sigevent) == 64);
static_assert(sizeof(struct stat) == 144 && sizeof(struct statx) == 256 && sizeof(struct statfs) == 120);
static_assert(sizeof(struct flock) == 32 && sizeof(pollfd) == 8 && sizeof(epoll_event) == 12);
static_assert(sizeof(timespec) == 16 && sizeof(timeval) == 16 && sizeof(itimerspec) == 32);
static_assert(sizeof(timex) == 208 && sizeof(tms) == 32);
static_assert(sizeof(rusage) == 144 && sizeof(rlimit) == 16);
static_assert(sizeof(struct sysinfo) == 112 && sizeof(utsname) == 390);
static_assert(sizeof(iovec) == 16 && sizeof(msghdr) == 56 && sizeof(mmsghdr) == 64 && sizeof(cmsghdr) == 16);
static_assert(sizeof(ifreq) == 40 && sizeof(ifconf) == 16);
static_assert(sizeof(shmid_ds) == 112 && sizeof(msqid_ds) == 120 && sizeof(semid_ds) == 104);
static_assert(sizeof(shminfo) == 72 && sizeof(shm_info) == 48 && sizeof(mq_attr) == 64);
static_assert(sizeof(termios) == 36 && sizeof(termios2) == 44);
static_assert(sizeof(user_regs_struct) == 216 && sizeof(user_fpregs_struct) == 512);

}  // namespace mylna::syscalls
