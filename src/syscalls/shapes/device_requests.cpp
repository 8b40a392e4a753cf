#include "syscalls/shapes/device_requests.h"

#include <sys/ioctl.h>

#include <linux/dm-ioctl.h>
#include <linux/fs.h>
#include <linux/fsmap.h>
#include <linux/fsverity.h>
#include <linux/kvm.h>
#include <linux/nvme_ioctl.h>
#include <linux/perf_event.h>
#include <linux/spi/spidev.h>
#include <linux/usbdevice_fs.h>

#include "syscalls/shapes/attached_arrays.h"
#include "syscalls/vocabulary.h"

namespace mylna::syscalls {
namespace {

// libdrm has these headers, and not the kernel's package.
struct DrmVersion {
  int numbers[3];
  std::size_t name_size;
  Address name;
  std::size_t date_size;
  Address date;
  std::size_t description_size;
  Address description;
};
struct DrmResources {
  Address buffers, controllers, connectors, encoders;
  std::uint32_t buffer_count, controller_count, connector_count, encoder_count, limits[4];
};
struct DrmConnector {
  Address encoders, modes, properties, values;
  std::uint32_t mode_count, property_count, encoder_count, rest[9];
};
constexpr std::uint16_t kDrmModeSize = 68;

// PAGEMAP_SCAN's argument, from Linux 6.7.
struct PageScan {
  std::uint64_t head[5];
  Address regions;
  std::uint64_t capacity, rest[5];
};
constexpr std::uint32_t kScanPages = _IOWR('f', 16, PageScan);
constexpr std::uint64_t kPageRegionSize = 24;

constexpr AttachedArray kMappingNames[] = {MYLNA_POINTS_TO(MappingQuery, name, name_size, 1),
                                           MYLNA_POINTS_TO(MappingQuery, build_id, build_id_size, 1)};
constexpr AttachedArray kDedupeResults[] = {
    MYLNA_ENDS_IN(file_dedupe_range, dest_count, sizeof(file_dedupe_range_info))};
constexpr AttachedArray kVerityDigest[] = {MYLNA_ENDS_IN(fsverity_digest, digest_size, 1)};
constexpr AttachedArray kCpuidEntries[] = {MYLNA_ENDS_IN(kvm_cpuid2, nent, sizeof(kvm_cpuid_entry2))};
constexpr AttachedArray kRegisterNumbers[] = {MYLNA_ENDS_IN(kvm_msr_list, nmsrs, sizeof(std::uint32_t))};
constexpr AttachedArray kRegisterValues[] = {MYLNA_ENDS_IN(kvm_msrs, nmsrs, sizeof(kvm_msr_entry))};
constexpr AttachedArray kMapperData[] = {{AttachedArray::kTrailing, 0, MYLNA_MEMBER(dm_ioctl, data_size)}};
constexpr AttachedArray kNvmeData[] = {MYLNA_POINTS_TO(nvme_passthru_cmd, addr, data_len, 1),
                                       MYLNA_POINTS_TO(nvme_passthru_cmd, metadata, metadata_len, 1)};
constexpr AttachedArray kDrmNames[] = {MYLNA_POINTS_TO(DrmVersion, name, name_size, 1),
                                       MYLNA_POINTS_TO(DrmVersion, date, date_size, 1),
                                       MYLNA_POINTS_TO(DrmVersion, description, description_size, 1)};
constexpr AttachedArray kDrmIds[] = {MYLNA_POINTS_TO(DrmResources, buffers, buffer_count, 4),
                                     MYLNA_POINTS_TO(DrmResources, controllers, controller_count, 4),
                                     MYLNA_POINTS_TO(DrmResources, connectors, connector_count, 4),
                                     MYLNA_POINTS_TO(DrmResources, encoders, encoder_count, 4)};
constexpr AttachedArray kDrmConnectorLists[] = {
    MYLNA_POINTS_TO(DrmConnector, encoders, encoder_count, 4),
    MYLNA_POINTS_TO(DrmConnector, modes, mode_count, kDrmModeSize),
    MYLNA_POINTS_TO(DrmConnector, properties, property_count, 4),
    MYLNA_POINTS_TO(DrmConnector, values, property_count, 8)};

std::span<const AttachedArray> arrays_of(const Argument& buffer) {
  const std::uint32_t request = buffer.sibling("request");
  if (_IOC_TYPE(request) == DM_IOCTL && _IOC_SIZE(request) == sizeof(dm_ioctl)) return kMapperData;
  switch (request) {
    case kQueryMapping: return kMappingNames;
    case FIDEDUPERANGE: return kDedupeResults;
    case FS_IOC_MEASURE_VERITY: return kVerityDigest;
    case KVM_GET_SUPPORTED_CPUID:
    case KVM_GET_EMULATED_CPUID:
    case KVM_GET_CPUID2: return kCpuidEntries;
    case KVM_GET_MSR_INDEX_LIST:
    case KVM_GET_MSR_FEATURE_INDEX_LIST: return kRegisterNumbers;
    case KVM_GET_MSRS: return kRegisterValues;
    case NVME_IOCTL_ADMIN_CMD:
    case NVME_IOCTL_IO_CMD:
    case NVME_IOCTL_ADMIN64_CMD:
    case NVME_IOCTL_IO64_CMD:
      // An odd opcode sends its data.
      if (buffer.load<std::uint8_t>(buffer.value()).value_or(1) % 2 == 0) return kNvmeData;
      return {};
    case _IOWR('d', 0x00, DrmVersion): return kDrmNames;
    case _IOWR('d', 0xA0, DrmResources): return kDrmIds;
    case _IOWR('d', 0xA7, DrmConnector): return kDrmConnectorLists;
    default: return {};
  }
}

// Those whose length is the result, or a field that only the kernel sets.
void mark_counted_outputs(const Argument& buffer, std::uint64_t result) {
  constexpr unsigned kToHost = 0x80;
  const Address record = buffer.value();
  const std::uint32_t request = buffer.sibling("request");
  // SPI_IOC_MESSAGE has a number for each count of transfers.
  if ((request & ~IOCSIZE_MASK) == _IOC(_IOC_WRITE, SPI_IOC_MAGIC, 0, 0) &&
      _IOC_SIZE(request) % sizeof(spi_ioc_transfer) == 0) {
    for (Address next = record; next < record + _IOC_SIZE(request); next += sizeof(spi_ioc_transfer)) {
      if (const auto transfer = buffer.load<spi_ioc_transfer>(next); transfer && transfer->rx_buf != 0)
        buffer.wrote(transfer->rx_buf, transfer->len);
    }
  }
  switch (request) {
    case kScanPages:
      if (const auto scan = buffer.load<PageScan>(record))
        buffer.wrote(scan->regions, std::min(result, scan->capacity) * kPageRegionSize);
      break;
    case FS_IOC_GETFSMAP: {
      const auto word = [&](std::uint64_t offset) {
        return buffer.load<std::uint32_t>(record + offset).value_or(0);
      };
      buffer.wrote(record + sizeof(fsmap_head),
                   std::min(word(offsetof(fsmap_head, fmh_count)), word(offsetof(fsmap_head, fmh_entries))) *
                       sizeof(fsmap));
      break;
    }
    case PERF_EVENT_IOC_QUERY_BPF:
      if (const auto counts = buffer.load<std::array<std::uint32_t, 2>>(record))
        buffer.wrote(record + sizeof *counts, std::ranges::min(*counts) * sizeof(std::uint32_t));
      break;
    case USBDEVFS_CONTROL:
      if (const auto transfer = buffer.load<usbdevfs_ctrltransfer>(record);
          transfer && (transfer->bRequestType & kToHost) != 0)
        buffer.wrote(address_of(transfer->data), result);
      break;
    case USBDEVFS_BULK:
      if (const auto transfer = buffer.load<usbdevfs_bulktransfer>(record);
          transfer && (transfer->ep & kToHost) != 0)
        buffer.wrote(address_of(transfer->data), result);
      break;
    case USBDEVFS_REAPURB:
    case USBDEVFS_REAPURBNDELAY: {
      const Address address = buffer.load<Address>(record).value_or(0);
      usbdevfs_urb block = {};
      if (!buffer.observer().copy_in(&block, address, sizeof block)) break;
      const bool is_isochronous = block.type == USBDEVFS_URB_TYPE_ISO;
      const bool is_control = block.type == USBDEVFS_URB_TYPE_CONTROL;
      constexpr int kSetupPacketSize = 8;
      buffer.wrote(
          address,
          sizeof block + (is_isochronous ? block.number_of_packets * sizeof(usbdevfs_iso_packet_desc) : 0));
      if (is_control || (block.endpoint & kToHost) != 0)
        buffer.wrote(
            address_of(block.buffer),
            is_isochronous ? block.buffer_length : block.actual_length + (is_control ? kSetupPacketSize : 0));
      break;
    }
    default: break;
  }
}

// Their numbers have the wrong direction.
bool is_reaping(std::uint64_t request) {
  return request == USBDEVFS_REAPURB || request == USBDEVFS_REAPURBNDELAY;
}

// Many requests that claim a pointer take a small number instead.
bool has_encoded_buffer(const Argument& argument) { return argument.value() >= kPageSize; }

}  // namespace

// One that goes both ways mixes input and output fields, so it need only be addressable.
constexpr Shape kEncodedBuffer = {
    [](const Argument& buffer) {
      const std::uint64_t request = buffer.sibling("request");
      if (!has_encoded_buffer(buffer)) return;
      if (_IOC_DIR(request) == _IOC_WRITE && !is_reaping(request)) {
        buffer.reads(buffer.label(), buffer.value(), _IOC_SIZE(request));
      } else {
        buffer.will_write(buffer.label(), buffer.value(), _IOC_SIZE(request));
      }
      save_capacities(buffer, arrays_of(buffer), buffer.value(), _IOC_SIZE(request));
    },
    [](const Argument& buffer, std::uint64_t result) {
      const std::uint64_t request = buffer.sibling("request");
      if (!has_encoded_buffer(buffer)) return;
      if ((_IOC_DIR(request) & _IOC_READ) != 0 || is_reaping(request))
        buffer.wrote(buffer.value(), _IOC_SIZE(request));
      mark_attached(buffer, arrays_of(buffer), buffer.value(), _IOC_SIZE(request));
      mark_counted_outputs(buffer, result);
    }};

}  // namespace mylna::syscalls
