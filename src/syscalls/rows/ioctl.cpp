// The common ioctls, and those whose number misstates or omits what they do.

#include <asm/termbits.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <sys/ioctl.h>

#include <linux/fb.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/hdreg.h>
#include <linux/i2c-dev.h>
#include <linux/i2c.h>
#include <linux/if_tun.h>
#include <linux/kd.h>
#include <linux/loop.h>
#include <linux/nsfs.h>
#include <linux/perf_event.h>
#include <linux/serial.h>
#include <linux/sockios.h>
#include <linux/vt.h>
#include <scsi/sg.h>

#include "syscalls/shapes/buffers.h"
#include "syscalls/shapes/device_requests.h"
#include "syscalls/shapes/interface.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

constexpr bool encodes_direction(const Call& call) { return _IOC_DIR(call.args[1]) != _IOC_NONE; }

constexpr Field kInterfaceNameFields[] = {{"", MYLNA_MEMBER(ifreq, ifr_ifindex)},
                                          {"", 0, IFNAMSIZ, Field::kWritten}};

constexpr Shape kExtentMap = {
    [](const Argument& map) {
      map.reads(map.label(), map.value(), offsetof(fiemap, fm_mapped_extents));
      const Address capacity = map.value() + offsetof(fiemap, fm_extent_count);
      map.reads(map.label(), capacity, sizeof(std::uint32_t));
      map.will_write(map.label(), map.value() + sizeof(fiemap),
                     map.load<std::uint32_t>(capacity).value_or(0) * sizeof(fiemap_extent));
    },
    [](const Argument& map, std::uint64_t /*result*/) {
      const std::uint32_t capacity =
          map.load<std::uint32_t>(map.value() + offsetof(fiemap, fm_extent_count)).value_or(0);
      const std::uint32_t count =
          map.load<std::uint32_t>(map.value() + offsetof(fiemap, fm_mapped_extents)).value_or(0);
      map.wrote(map.value(), sizeof(fiemap) + std::min(count, capacity) * sizeof(fiemap_extent));
    }};

// Other versions of the header begin with another letter.
std::optional<sg_io_hdr> load_scsi_command(const Argument& command) {
  const auto header = command.load<sg_io_hdr>(command.value());
  return header && header->interface_id == 'S' ? header : std::nullopt;
}

constexpr Shape kScsiCommand = {[](const Argument& command) {
                                  if (const auto header = load_scsi_command(command))
                                    command.reads(command.label(), address_of(header->cmdp), header->cmd_len);
                                },
                                [](const Argument& command, std::uint64_t /*result*/) {
                                  const auto header = load_scsi_command(command);
                                  if (!header) return;
                                  command.wrote(command.value() + offsetof(sg_io_hdr, status),
                                                sizeof(sg_io_hdr) - offsetof(sg_io_hdr, status));
                                  command.wrote(address_of(header->sbp), header->sb_len_wr);
                                  if (header->dxfer_direction > SG_DXFER_FROM_DEV) return;
                                  if (header->iovec_count == 0)
                                    return command.wrote(address_of(header->dxferp), header->dxfer_len);
                                  mark_iovecs(command, address_of(header->dxferp), header->iovec_count,
                                              header->dxfer_len);
                                }};

constexpr Shape kBusMessages = {
    nullptr, [](const Argument& transfer, std::uint64_t done) {
      const auto list = transfer.load<i2c_rdwr_ioctl_data>(transfer.value());
      for (std::uint64_t i = 0; list && i < std::min<std::uint64_t>(done, I2C_RDWR_IOCTL_MAX_MSGS); ++i) {
        const auto message = transfer.load<i2c_msg>(address_of(list->msgs) + i * sizeof(i2c_msg));
        if (message && (message->flags & I2C_M_RD) != 0)
          transfer.wrote(address_of(message->buf), message->len);
      }
    }};

constexpr Shape kBusCommand = {
    nullptr, [](const Argument& transfer, std::uint64_t /*result*/) {
      const auto command = transfer.load<i2c_smbus_ioctl_data>(transfer.value());
      if (!command || command->size == I2C_SMBUS_QUICK) return;
      const bool calls = command->size == I2C_SMBUS_PROC_CALL || command->size == I2C_SMBUS_BLOCK_PROC_CALL;
      const std::uint64_t size = command->size <= I2C_SMBUS_BYTE_DATA   ? 1
                                 : command->size <= I2C_SMBUS_PROC_CALL ? 2
                                                                        : sizeof(i2c_smbus_data);
      if (calls || command->read_write == I2C_SMBUS_READ) transfer.wrote(address_of(command->data), size);
    }};

// The kernel's struct has padding behind c_cc.
constexpr Field kTermioFields[] = {{"", 0, offsetof(termio, c_cc) + sizeof(termio::c_cc)}};
constexpr Field kSerialFields[] = {{"", 0, offsetof(serial_struct, reserved_char)}};
// Programs seldom set the size in pixels, which the kernel only stores.
constexpr Field kWindowFields[] = {{"", MYLNA_MEMBER(winsize, ws_row)}, {"", MYLNA_MEMBER(winsize, ws_col)}};

#define MYLNA_GETS(request, type)              \
  {                                            \
    request, { out<type>("arg").as(#request) } \
  }
#define MYLNA_SETS(request, type)             \
  {                                           \
    request, { in<type>("arg").as(#request) } \
  }
#define MYLNA_SHAPED(request, shape)               \
  {                                                \
    request, { shaped("arg", shape).as(#request) } \
  }

constexpr Param kInterfaceAddress = shaped("arg", kInterfaceSetting<sizeof(sa_family_t)>).as("SIOCSIF*ADDR");

constexpr Variant kIoctlVariants[] = {
    // Terminals
    MYLNA_GETS(TCGETS, termios),
    {TCSETS, {in<termios>("arg").as("TCSET{S,SW,SF}")}},
    {TCSETSW, {in<termios>("arg").as("TCSET{S,SW,SF}")}},
    {TCSETSF, {in<termios>("arg").as("TCSET{S,SW,SF}")}},
    MYLNA_GETS(TCGETA, termio),
    {TCSETA, {partly("arg", kTermioFields).as("TCSET{A,AW,AF}")}},
    {TCSETAW, {partly("arg", kTermioFields).as("TCSET{A,AW,AF}")}},
    {TCSETAF, {partly("arg", kTermioFields).as("TCSET{A,AW,AF}")}},
    MYLNA_GETS(TIOCGLCKTRMIOS, termios),
    MYLNA_SETS(TIOCSLCKTRMIOS, termios),
    MYLNA_GETS(TIOCGWINSZ, winsize),
    {TIOCSWINSZ, {partly("arg", kWindowFields).as("TIOCSWINSZ")}},
    MYLNA_GETS(TIOCGPGRP, pid_t),
    {TIOCSPGRP, {in<pid_t>("arg").as("TIOCGPGRP")}},
    MYLNA_GETS(TIOCGSID, pid_t),
    MYLNA_GETS(TIOCGPTN, unsigned),
    MYLNA_SETS(TIOCSPTLCK, int),
    MYLNA_GETS(SIOCOUTQ, int),
    MYLNA_SETS(TIOCSTI, char),
    MYLNA_SETS(TIOCPKT, int),
    MYLNA_GETS(TIOCGETD, int),
    MYLNA_SETS(TIOCSETD, int),
    MYLNA_GETS(TIOCMGET, int),
    MYLNA_SETS(TIOCMSET, int),
    MYLNA_SETS(TIOCMBIS, int),
    MYLNA_SETS(TIOCMBIC, int),
    MYLNA_GETS(TIOCGSOFTCAR, int),
    MYLNA_SETS(TIOCSSOFTCAR, int),
    MYLNA_GETS(TIOCSERGETLSR, int),
    MYLNA_GETS(TIOCGSERIAL, serial_struct),
    {TIOCSSERIAL, {partly("arg", kSerialFields).as("VKI_TIOCSSERIAL")}},
    MYLNA_GETS(TIOCGICOUNT, serial_icounter_struct),
    MYLNA_GETS(TIOCGRS485, serial_rs485),
    {TIOCGPTPEER, {i32("arg")}, kOpensFd},
    {TIOCSCTTY, {i32("arg")}},
    {TIOCSIG, {i32("arg")}},
    {TIOCMIWAIT, {i32("arg")}},
    {TCSBRK, {i32("arg")}},
    {TCSBRKP, {i32("arg")}},
    {TCXONC, {i32("arg")}},
    {TCFLSH, {i32("arg")}},
    MYLNA_GETS(KDGKBTYPE, char),
    MYLNA_GETS(KDGETLED, char),
    MYLNA_GETS(KDGKBMODE, int),
    MYLNA_GETS(KDGETMODE, int),
    MYLNA_GETS(VT_OPENQRY, int),
    MYLNA_GETS(VT_GETMODE, vt_mode),
    MYLNA_GETS(VT_GETSTATE, vt_stat),

    // Files and block devices
    MYLNA_GETS(FIONREAD, int),
    MYLNA_SETS(FIONBIO, int),
    MYLNA_SETS(FIOASYNC, int),
    MYLNA_GETS(FIOQSIZE, loff_t),
    MYLNA_GETS(FIGETBSZ, int),
    {FIBMAP, {in_out<int>("arg").as("FIBMAP")}},
    {FICLONE, {fd("arg")}},
    MYLNA_SHAPED(FS_IOC_FIEMAP, kExtentMap),
    // The numbers of these four claim a long.
    {FS_IOC_GETFLAGS, {out<int>("arg").as("generic")}},
    {FS_IOC_SETFLAGS, {in<int>("arg").as("generic")}},
    {FS_IOC_GETVERSION, {out<int>("arg").as("generic")}},
    {FS_IOC_SETVERSION, {in<int>("arg").as("generic")}},
    MYLNA_GETS(BLKROGET, int),
    MYLNA_SETS(BLKROSET, int),
    MYLNA_GETS(BLKGETSIZE, long),
    MYLNA_GETS(BLKGETSIZE64, std::uint64_t),
    MYLNA_GETS(BLKRAGET, long),
    MYLNA_GETS(BLKSECTGET, short),
    MYLNA_GETS(BLKSSZGET, int),
    MYLNA_GETS(BLKBSZGET, int),
    MYLNA_SETS(BLKBSZSET, int),
    MYLNA_GETS(BLKPBSZGET, int),
    MYLNA_GETS(BLKIOMIN, int),
    MYLNA_GETS(BLKIOOPT, int),
    MYLNA_GETS(BLKALIGNOFF, int),
    MYLNA_GETS(BLKDISCARDZEROES, int),
    MYLNA_GETS(BLKROTATIONAL, short),
    MYLNA_SETS(BLKDISCARD, std::uint64_t[2]),
    MYLNA_SETS(BLKSECDISCARD, std::uint64_t[2]),
    MYLNA_SETS(BLKZEROOUT, std::uint64_t[2]),
    MYLNA_GETS(BLKFRAGET, long),
    MYLNA_GETS(HDIO_GETGEO, hd_geometry),
    MYLNA_GETS(HDIO_GET_IDENTITY, char[512]),
    MYLNA_GETS(LOOP_GET_STATUS, loop_info),
    MYLNA_GETS(LOOP_GET_STATUS64, loop_info64),
    {LOOP_SET_FD, {fd("arg")}},
    MYLNA_GETS(SG_GET_VERSION_NUM, int),
    MYLNA_SHAPED(SG_IO, kScsiCommand),
    MYLNA_GETS(I2C_FUNCS, long),
    MYLNA_SHAPED(I2C_RDWR, kBusMessages),
    MYLNA_SHAPED(I2C_SMBUS, kBusCommand),
    MYLNA_GETS(FBIOGET_VSCREENINFO, fb_var_screeninfo),
    MYLNA_GETS(FBIOGET_FSCREENINFO, fb_fix_screeninfo),

    // Sockets and interfaces
    MYLNA_GETS(SIOCATMARK, int),
    MYLNA_GETS(SIOCGPGRP, int),
    MYLNA_SETS(SIOCSPGRP, int),
    MYLNA_GETS(FIOGETOWN, int),
    MYLNA_SETS(FIOSETOWN, int),
    MYLNA_GETS(SIOCOUTQNSD, int),
    MYLNA_GETS(SIOCGSTAMP_OLD, timeval),
    MYLNA_GETS(SIOCGSTAMPNS_OLD, timespec),
    MYLNA_GETS(SIOCGARP, arpreq),
    MYLNA_SHAPED(SIOCGIFCONF, kInterfaceList),
    {SIOCGIFNAME, {partly("arg", kInterfaceNameFields).as("SIOCGIFNAME")}},
    MYLNA_SHAPED(SIOCGIFINDEX, kInterfaceQuery<sizeof(int)>),
    MYLNA_SHAPED(SIOCGIFFLAGS, kInterfaceQuery<sizeof(short)>),
    MYLNA_SHAPED(SIOCGIFMTU, kInterfaceQuery<sizeof(int)>),
    MYLNA_SHAPED(SIOCGIFMETRIC, kInterfaceQuery<sizeof(int)>),
    MYLNA_SHAPED(SIOCGIFTXQLEN, kInterfaceQuery<sizeof(int)>),
    MYLNA_SHAPED(SIOCGIFMAP, kInterfaceQuery<sizeof(ifmap)>),
    MYLNA_SHAPED(SIOCGIFADDR, kInterfaceQuery<sizeof(sockaddr)>),
    MYLNA_SHAPED(SIOCGIFDSTADDR, kInterfaceQuery<sizeof(sockaddr)>),
    MYLNA_SHAPED(SIOCGIFBRDADDR, kInterfaceQuery<sizeof(sockaddr)>),
    MYLNA_SHAPED(SIOCGIFNETMASK, kInterfaceQuery<sizeof(sockaddr)>),
    MYLNA_SHAPED(SIOCGIFHWADDR, kInterfaceQuery<sizeof(sockaddr)>),
    MYLNA_SHAPED(SIOCSIFFLAGS, kInterfaceSetting<sizeof(short)>),
    MYLNA_SHAPED(SIOCSIFMTU, kInterfaceSetting<sizeof(int)>),
    MYLNA_SHAPED(SIOCSIFTXQLEN, kInterfaceSetting<sizeof(int)>),
    {SIOCSIFADDR, {kInterfaceAddress}},
    {SIOCSIFDSTADDR, {kInterfaceAddress}},
    {SIOCSIFBRDADDR, {kInterfaceAddress}},
    {SIOCSIFNETMASK, {kInterfaceAddress}},
    MYLNA_SHAPED(SIOCSIFHWADDR, kInterfaceSetting<sizeof(sa_family_t) + IFHWADDRLEN>),
    MYLNA_SHAPED(SIOCETHTOOL, kEthtoolRequest),
    {SIOCGMIIPHY, {shaped("arg", kInterfaceQuery<4 * sizeof(short)>).as("SIOCGIFMIIPHY")}},
    {SIOCGMIIREG, {shaped("arg", kInterfaceQuery<4 * sizeof(short)>).as("SIOCGIFMIIREG")}},
    MYLNA_SHAPED(TUNSETIFF, kNewInterface),
    MYLNA_GETS(TUNGETIFF, ifreq),
    {TUNSETOWNER, {i32("arg")}},
    {TUNSETGROUP, {i32("arg")}},

    // Namespaces and performance counters
    {SIOCGSKNS, {}, kOpensFd},
    {NS_GET_USERNS, {}, kOpensFd},
    {NS_GET_PARENT, {}, kOpensFd},
    MYLNA_GETS(NS_GET_OWNER_UID, uid_t),
    {PERF_EVENT_IOC_SET_OUTPUT, {fd_or_none("arg")}},
    {PERF_EVENT_IOC_SET_BPF, {fd("arg")}},
    {PERF_EVENT_IOC_SET_FILTER, {text("arg").as("PERF_EVENT_IOC_SET_FILTER")}},
};
constexpr SubTable kIoctlRequests = {
    "request", kIoctlVariants, {shaped("arg", kEncodedBuffer).as("generic").only_if(encodes_direction)}};

constexpr Row kIoctlTable[] = {
    {MYLNA_CALL(ioctl), {fd(), i32("request")}, nullptr, &kIoctlRequests},
};

}  // namespace

constexpr std::span<const Row> kIoctlRows = kIoctlTable;

}  // namespace mylna::syscalls
