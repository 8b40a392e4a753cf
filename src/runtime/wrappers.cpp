#include "runtime/wrappers.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/text.h"
#include "os/kernel.h"
#include "runtime/required_symbols.h"

namespace mylna::runtime {
namespace {

using debuginfo::ElfImage;
using debuginfo::ElfSymbol;

struct Wrapper {
  std::string soname, function;  // both are patterns
  Address code;
  std::vector<Address> wrapped;
};

std::optional<std::string> z_decode(std::string_view text) {
  constexpr std::string_view kLetters = "apcduhsADLRSPZ", kMeanings = "*+:._- @$()/%Z";
  std::string plain;
  for (std::size_t next = 0; next < text.size(); ++next) {
    if (text[next] != 'Z') {
      plain += text[next];
      continue;
    }
    const std::size_t letter = ++next < text.size() ? kLetters.find(text[next]) : std::string_view::npos;
    if (letter == std::string_view::npos) return std::nullopt;
    plain += kMeanings[letter];
  }
  return plain;
}

// The name is _vgw or _vgr, five digits, ZU_ or ZZ_, the soname, an underscore and the function.
std::optional<Wrapper> parse_wrapper(std::string_view name, Address code) {
  constexpr std::size_t kEncoding = 9, kSoname = 12;
  const std::size_t gap = name.find('_', kSoname);
  if (gap == std::string_view::npos || (name[3] != 'w' && name[3] != 'r')) return std::nullopt;
  const std::string_view encoding = name.substr(kEncoding, 3), function = name.substr(gap + 1);
  const auto soname = z_decode(name.substr(kSoname, gap - kSoname));
  const auto plain = encoding == "ZZ_" ? z_decode(function) : std::string(function);
  if (!soname || !plain || (encoding != "ZZ_" && encoding != "ZU_")) return std::nullopt;
  return Wrapper{*soname, *plain, code};
}

// Arguments may be in vector registers, so this calls nothing.
void enter_wrapper(guest::Thread& thread, const tool::Site& site) {
  thread.unwrapped_function = site.pc;
  tool::decline(thread, site);
}

class Wrappers {
 public:
  explicit Wrappers(translate::Translator& translator) : translator_(translator) {}

  void add_module(const guest::Module& module, const ElfImage& image) {
    std::vector<Wrapper> found = wrappers_in(module, image);
    const std::lock_guard lock(mutex_);
    for (Wrapper& wrapper : wrappers_) apply(wrapper, module, image);
    if (found.empty()) return;
    for (const auto& loaded : os::process().modules.loaded()) {
      const auto file = loaded.get() == &module ? image : loaded->image();
      if (!file || loaded->role == guest::Module::Role::kOurs) continue;
      for (Wrapper& wrapper : found) apply(wrapper, *loaded, *file);
    }
    wrappers_.insert(wrappers_.end(), found.begin(), found.end());
  }

  void remove_module(const guest::Module& module) {
    const std::lock_guard lock(mutex_);
    const auto is_inside = [&](Address address) { return module.range.contains(address); };
    for (Wrapper& wrapper : wrappers_) {
      std::erase_if(wrapper.wrapped, is_inside);
      if (!is_inside(wrapper.code)) continue;
      for (const Address function : wrapper.wrapped) translator_.forget(Range::sized(function, 1));
    }
    std::erase_if(wrappers_, [&](const Wrapper& wrapper) { return is_inside(wrapper.code); });
  }

 private:
  // Nearly every module has none, which one pass over its names shows.
  static std::vector<Wrapper> wrappers_in(const guest::Module& module, const ElfImage& image) {
    std::vector<Wrapper> found;
    for (const ElfImage::SymbolTable& table : {image.dynamic_symbols(), image.static_symbols()}) {
      if (table.strings.empty() || memmem(table.strings.data(), table.strings.size(), "_vg", 3) == nullptr)
        continue;
      for (const Elf64_Sym& entry : table.entries) {
        const auto symbol = ElfImage::defined_symbol(table, entry);
        // The compiler's clones and cold parts have a dot in their names.
        if (!symbol || !symbol->name.starts_with("_vg") || symbol->name.find('.') != std::string_view::npos)
          continue;
        if (auto wrapper = parse_wrapper(symbol->name, symbol->value + module.bias))
          found.push_back(*wrapper);
      }
    }
    return found;
  }

  // A function that the tool has taken over stays the tool's.
  void apply(Wrapper& wrapper, const guest::Module& module, const ElfImage& image) {
    if (!module.soname_matches(wrapper.soname)) return;
    image.for_each_symbol([&](const ElfSymbol& symbol) {
      const Address function = symbol.value + module.bias;
      if (symbol.kind != debuginfo::SymbolKind::kFunction || symbol.name.starts_with("_vg") ||
          !wildcard_match(wrapper.function, symbol.unversioned_name()) ||
          translator_.is_intercepted(function))
        return;
      translator_.intercept(function, {.helper = enter_wrapper, .fallback = wrapper.code});
      wrapper.wrapped.push_back(function);
    });
  }

  translate::Translator& translator_;
  std::mutex mutex_;
  std::vector<Wrapper> wrappers_;
};

}  // namespace

void watch_module_symbols(translate::Translator& translator) {
  auto* wrappers = new Wrappers(translator);
  os::kernel().on_module_loaded = [wrappers](const guest::Module& module, const ElfImage& image) {
    if (module.role == guest::Module::Role::kOurs) return;
    require_symbols(module, image);
    wrappers->add_module(module, image);
  };
  os::kernel().on_module_unloaded = [wrappers](const guest::Module& module) {
    wrappers->remove_module(module);
  };
}

}  // namespace mylna::runtime
