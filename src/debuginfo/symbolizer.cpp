#include "debuginfo/symbolizer.h"

#include <cstdlib>

#include "debuginfo/mapped_file.h"
#include "debuginfo/symbol_index.h"

namespace mylna::debuginfo {

std::optional<ElfImage> Module::image() const {
  return file != nullptr ? file->image() : open_module_image(path);
}

std::string SymbolizerSettings::effective_debug_root() const {
  if (!debug_root.empty()) return debug_root;
  const char* from_environment = std::getenv("MYLNA_DEBUG_ROOT");
  return from_environment != nullptr && *from_environment != '\0' ? from_environment : "/usr/lib/debug";
}

std::vector<Frame> Symbolizer::resolve(const Module& module, Address pc) {
  return std::move(resolve_all(module, {&pc, 1}).front());
}

std::vector<std::vector<Frame>> Symbolizer::resolve_all(const Module& module, std::span<const Address> pcs) {
  std::vector<std::vector<Frame>> result(pcs.size());
  resolve_each(module, pcs, [&](std::size_t index, std::span<const Frame> frames) {
    result[index].assign(frames.begin(), frames.end());
  });
  return result;
}

}  // namespace mylna::debuginfo
