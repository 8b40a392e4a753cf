#include "sampler/code_object.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "debuginfo/symbol_index.h"

namespace mylna::sampler {
namespace {

using debuginfo::ElfImage;

constexpr std::string_view kDeletedMark = " (deleted)";

const timespec kStart = [] {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);  // the clock of files
  return now;
}();

// The process may live in a container, and its files may have been upgraded under it.
Descriptor open_mapped_file(pid_t process, const proc::CodeMapping& mapping) {
  const std::string by_range = fmt::format("map_files/{:x}-{:x}", mapping.range.start, mapping.range.end);
  for (const std::string& path : {mapping.name, proc::path(process, "root" + mapping.name),
                                  proc::path(process, "exe"), proc::path(process, by_range)}) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_ino != mapping.inode)
      continue;
    if (Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC)); file) return file;
  }
  // Stacked file systems can show a mapping with another inode than its path has. But so does a file that has
  // been replaced.
  struct stat status {};
  if (stat(mapping.name.c_str(), &status) != 0 ||
      std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) > std::pair(kStart.tv_sec, kStart.tv_nsec))
    return Descriptor();
  return Descriptor(open(mapping.name.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

std::unique_ptr<CodeObject> open_code_object(pid_t process, const proc::CodeMapping& mapping) {
  const bool vdso = mapping.name == debuginfo::kVdsoPath;
  const Descriptor file = vdso ? Descriptor() : open_mapped_file(process, mapping);
  const auto image =
      vdso ? debuginfo::open_module_image(mapping.name) : ElfImage::from_descriptor(file.get());
  if (!image) return nullptr;
  std::string path = mapping.name;
  if (path.ends_with(kDeletedMark)) path.resize(path.size() - kDeletedMark.size());
  return std::make_unique<CodeObject>(std::move(path), *image);
}

}  // namespace

CodeObject::CodeObject(std::string path, ElfImage image) : name_(std::move(path)), image_(image) {
  if (name_ != debuginfo::kVdsoPath) file_ = &debuginfo::MappedFile::load(name_, image);
  elf_version(EV_CURRENT);
  elf_ = elf_memory(pointer_to<char>(address_of(image.bytes().data())), image.bytes().size());
  eh_frame_ = dwarf_getcfi_elf(elf_);
}

CodeObject::~CodeObject() {
  dwarf_cfi_end(eh_frame_);
  elf_end(elf_);
}

const FrameRule* CodeObject::rule_at(Address address) {
  if (!image_) return nullptr;
  const auto [entry, is_new] = rules_.try_emplace(address);
  std::optional<FrameRule>& rule = entry->second;
  if (is_new) rule = FrameRule::read(eh_frame_, address);
  if (is_new && !rule && (image_->find_section(".debug_frame") || image_->find_section(".zdebug_frame"))) {
    if (!debug_frame_) debug_frame_.emplace(dwarf::ElfFile{name_, *image_});
    rule = FrameRule::read(dwarf_getcfi(debug_frame_->dwarf()), address);
  }
  return rule ? &*rule : nullptr;
}

std::optional<Address> CodeObject::function_start(Address address) const {
  if (!image_) return std::nullopt;
  if (!functions_) functions_.emplace(*image_);
  const debuginfo::UnwindTable::Entry* entry = functions_->entry_before(address);
  return entry != nullptr ? std::optional(entry->start) : std::nullopt;
}

void CodeObjects::preload(const std::string& path) {
  if (const auto stamp = debuginfo::FileStamp::of(path)) of(getpid(), {.inode = stamp->inode, .name = path});
}

CodeObject& CodeObjects::of(pid_t process, const proc::CodeMapping& mapping) {
  if (mapping.inode != 0 || mapping.name == debuginfo::kVdsoPath) {
    // A plug-in may be overwritten in place between two loads.
    const auto stamp = debuginfo::FileStamp::of(mapping.name);
    std::int64_t& modified = last_modified_[{mapping.name, mapping.inode}];
    if (stamp && stamp->inode == mapping.inode) modified = stamp->modified_ns;
    const auto [entry, is_new] = files_.try_emplace({mapping.name, mapping.inode, modified});
    if (is_new) entry->second = open_code_object(process, mapping);
    if (entry->second) return *entry->second;
  }
  const std::string name =
      mapping.name.empty() || mapping.name == "//anon" ? "[generated code]" : mapping.name;
  return generated_.try_emplace({name, process}, name, process).first->second;
}

}  // namespace mylna::sampler
