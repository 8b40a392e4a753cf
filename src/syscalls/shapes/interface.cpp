#include "syscalls/shapes/interface.h"

#include <linux/ethtool.h>

#include <bit>

namespace mylna::syscalls {
namespace {

// The size of the answer at `data`. Those that end in an array say how long it is.
std::uint64_t ethtool_answer_size(const Argument& request, Address data) {
  const auto word = [&](std::uint64_t offset) -> std::uint64_t {
    return request.load<std::uint32_t>(data + offset).value_or(0);
  };
  switch (word(0)) {
    case ETHTOOL_GSET: return sizeof(ethtool_cmd);
    case ETHTOOL_GDRVINFO: return sizeof(ethtool_drvinfo);
    case ETHTOOL_GWOL: return sizeof(ethtool_wolinfo);
    case ETHTOOL_GCOALESCE: return sizeof(ethtool_coalesce);
    case ETHTOOL_GRINGPARAM: return sizeof(ethtool_ringparam);
    case ETHTOOL_GPAUSEPARAM: return sizeof(ethtool_pauseparam);
    case ETHTOOL_GCHANNELS: return sizeof(ethtool_channels);
    case ETHTOOL_GET_TS_INFO: return sizeof(ethtool_ts_info);
    case ETHTOOL_GLINK:
    case ETHTOOL_GMSGLVL:
    case ETHTOOL_GRXCSUM:
    case ETHTOOL_GTXCSUM:
    case ETHTOOL_GSG:
    case ETHTOOL_GTSO:
    case ETHTOOL_GGSO:
    case ETHTOOL_GGRO:
    case ETHTOOL_GFLAGS:
    case ETHTOOL_GPFLAGS: return sizeof(ethtool_value);
    case ETHTOOL_GPERMADDR: return sizeof(ethtool_perm_addr) + word(offsetof(ethtool_perm_addr, size));
    case ETHTOOL_GSTRINGS:
      return sizeof(ethtool_gstrings) + word(offsetof(ethtool_gstrings, len)) * ETH_GSTRING_LEN;
    case ETHTOOL_GSTATS:
      return sizeof(ethtool_stats) + word(offsetof(ethtool_stats, n_stats)) * sizeof(std::uint64_t);
    case ETHTOOL_GSSET_INFO:
      return sizeof(ethtool_sset_info) +
             std::popcount(word(offsetof(ethtool_sset_info, sset_mask))) * sizeof(std::uint32_t);
    case ETHTOOL_GLINKSETTINGS: {
      // Three masks follow. A negative length asks the caller to try again with that much room.
      const Address length = data + offsetof(ethtool_link_settings, link_mode_masks_nwords);
      const std::int8_t words = std::max<std::int8_t>(request.load<std::int8_t>(length).value_or(0), 0);
      return sizeof(ethtool_link_settings) + 3 * sizeof(std::uint32_t) * words;
    }
    default: return 0;
  }
}

}  // namespace

constexpr Shape kInterfaceList = {
    [](const Argument& list) {
      list.reads(list.label(), list.value() + offsetof(ifconf, ifc_buf), sizeof(Address));
      const auto header = list.load<ifconf>(list.value());
      if (!header || header->ifc_buf == nullptr) return;
      list.reads(list.label(), list.value(), sizeof header->ifc_len);
      list.will_write(list.label(), address_of(header->ifc_buf), std::max(header->ifc_len, 0));
    },
    [](const Argument& list, std::uint64_t /*result*/) {
      list.wrote(list.value(), sizeof(ifconf::ifc_len));
      const auto header = list.load<ifconf>(list.value());
      if (header && header->ifc_buf != nullptr) list.wrote(address_of(header->ifc_buf), header->ifc_len);
    }};

constexpr Shape kNewInterface = {kInterfaceSetting<sizeof(short)>.before,
                                 [](const Argument& request, std::uint64_t /*result*/) {
                                   request.wrote_string(request.value(), IFNAMSIZ);
                                 }};

constexpr Shape kEthtoolRequest = {
    [](const Argument& request) {
      request.reads_string("SIOCETHTOOL,ir->ifr_name", request.value(), IFNAMSIZ);
      request.reads("SIOCETHTOOL,ir->ifr_data", request.value() + IFNAMSIZ, sizeof(Address));
      if (const auto data = request.load<Address>(request.value() + IFNAMSIZ))
        request.reads("SIOCETHTOOL,ir->ifr_data", *data, sizeof(ethtool_value::cmd));
    },
    [](const Argument& request, std::uint64_t /*result*/) {
      if (const auto data = request.load<Address>(request.value() + IFNAMSIZ))
        request.wrote(*data, ethtool_answer_size(request, *data));
    }};

}  // namespace mylna::syscalls
