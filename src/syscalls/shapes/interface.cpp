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
  // For a length that comes back as the size of the whole answer, whatever room was given.
  const auto counted = [&](std::uint64_t offset) {
    return std::min(word(offset), request.saved().at(offset / sizeof(std::uint32_t)));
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
    case ETHTOOL_GEEE: return sizeof(ethtool_eee);
    case ETHTOOL_GFECPARAM: return sizeof(ethtool_fecparam);
    case ETHTOOL_GMODULEINFO: return sizeof(ethtool_modinfo);
    case ETHTOOL_GET_DUMP_FLAG: return sizeof(ethtool_dump);
    case ETHTOOL_GRXFH: return offsetof(ethtool_rxnfc, fs);
    case ETHTOOL_GRXRINGS:
    case ETHTOOL_GRXCLSRLCNT:
    case ETHTOOL_GRXCLSRULE: return sizeof(ethtool_rxnfc);
    case ETHTOOL_GRXCLSRLALL:
      return offsetof(ethtool_rxnfc, rule_locs) +
             word(offsetof(ethtool_rxnfc, rule_cnt)) * sizeof(std::uint32_t);
    case ETHTOOL_GFEATURES:
      return sizeof(ethtool_gfeatures) +
             counted(offsetof(ethtool_gfeatures, size)) * sizeof(ethtool_get_features_block);
    case ETHTOOL_GRXFHINDIR:
      return sizeof(ethtool_rxfh_indir) + counted(offsetof(ethtool_rxfh_indir, size)) * sizeof(std::uint32_t);
    case ETHTOOL_GRSSH:
      return sizeof(ethtool_rxfh) + counted(offsetof(ethtool_rxfh, indir_size)) * sizeof(std::uint32_t) +
             counted(offsetof(ethtool_rxfh, key_size));
    case ETHTOOL_GREGS: return sizeof(ethtool_regs) + counted(offsetof(ethtool_regs, len));
    case ETHTOOL_GEEPROM:
    case ETHTOOL_GMODULEEEPROM: return sizeof(ethtool_eeprom) + word(offsetof(ethtool_eeprom, len));
    case ETHTOOL_GET_DUMP_DATA: return sizeof(ethtool_dump) + counted(offsetof(ethtool_dump, len));
    case ETHTOOL_GTUNABLE:
    case ETHTOOL_PHY_GTUNABLE: return sizeof(ethtool_tunable) + word(offsetof(ethtool_tunable, len));
    case ETHTOOL_TEST:
      return sizeof(ethtool_test) + word(offsetof(ethtool_test, len)) * sizeof(std::uint64_t);
    case ETHTOOL_GUFO:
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
    case ETHTOOL_GPHYSTATS:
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
      const auto data = request.load<Address>(request.value() + IFNAMSIZ);
      if (!data) return;
      request.reads("SIOCETHTOOL,ir->ifr_data", *data, sizeof(ethtool_value::cmd));
      constexpr std::size_t kHeaderWords = 4;
      for (std::size_t i = 0; i < kHeaderWords; ++i)
        request.saved()[i] = request.load<std::uint32_t>(*data + i * sizeof(std::uint32_t)).value_or(0);
    },
    [](const Argument& request, std::uint64_t /*result*/) {
      if (const auto data = request.load<Address>(request.value() + IFNAMSIZ))
        request.wrote(*data, ethtool_answer_size(request, *data));
    }};

}  // namespace mylna::syscalls
