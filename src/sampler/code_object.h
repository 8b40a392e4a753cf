#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>

#include "debuginfo/mapped_file.h"
#include "debuginfo/unwind_table.h"
#include "dwarf/dwarf_file.h"
#include "sampler/descriptor.h"
#include "sampler/frame_rule.h"
#include "sampler/proc.h"

namespace mylna::sampler {

// Code in which a sample can fall: an ELF file, whose addresses are the file's own and so the same in
// every process, or the generated code of one process, whose addresses are that process's.
class CodeObject {
 public:
  CodeObject(std::string name, pid_t process) : name_(std::move(name)), process_(process) {}
  CodeObject(std::string path, debuginfo::ElfImage image);
  ~CodeObject();
  CodeObject(const CodeObject&) = delete;
  CodeObject& operator=(const CodeObject&) = delete;

  const std::string& name() const { return name_; }
  pid_t process() const { return process_; }  // of generated code
  const std::optional<debuginfo::ElfImage>& image() const { return image_; }
  debuginfo::Module module() const { return {.path = name_, .file = file_}; }

  const FrameRule* rule_at(Address address);
  // By the unwind table, which stripping leaves.
  std::optional<Address> function_start(Address address) const;

 private:
  std::string name_;
  pid_t process_ = 0;
  debuginfo::MappedFile* file_ = nullptr;
  std::optional<debuginfo::ElfImage> image_;
  mutable std::optional<debuginfo::UnwindTable> functions_;  // read on demand
  Elf* elf_ = nullptr;
  Dwarf_CFI* eh_frame_ = nullptr;
  std::optional<dwarf::DwarfFile> debug_frame_;  // read when .eh_frame first has no answer
  std::unordered_map<Address, std::optional<FrameRule>> rules_;
};

// Opens each file once for all processes.
class CodeObjects {
 public:
  // For a file that is about to run, and may be gone before its mapping is heard of.
  void preload(const std::string& path);
  CodeObject& of(pid_t process, const proc::CodeMapping& mapping);

 private:
  // By path, inode and the time of the last change.
  std::map<std::tuple<std::string, std::uint64_t>, std::int64_t> last_modified_;
  std::map<std::tuple<std::string, std::uint64_t, std::int64_t>, std::unique_ptr<CodeObject>>
      files_;  // null: not ELF
  std::map<std::tuple<std::string, pid_t>, CodeObject> generated_;
};

}  // namespace mylna::sampler
