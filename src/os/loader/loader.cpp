#include "os/loader/loader.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <cstring>

#include "base/error.h"
#include "base/raw_syscall.h"
#include "guest/layout.h"
#include "guest/vector_state.h"
#include "os/files/own_executable.h"
#include "os/files/proc_self.h"
#include "os/loader/main_stack.h"
#include "os/memory/memory_calls.h"
#include "os/tasks/handover.h"

namespace mylna::os {
namespace {

using Role = guest::Module::Role;

struct LoadedFile {
  Address bias, entry, headers;
  std::size_t header_count;
  bool executable_stack;
};

int protection_of(const Elf64_Phdr& segment) {
  return ((segment.p_flags & PF_R) != 0 ? PROT_READ : 0) | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
         ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
}

void map_segment(const std::string& path, int fd, const Elf64_Phdr& segment, Address bias) {
  const auto map = [&](Range range, int flags, int file, std::uint64_t offset) {
    const long result = range.empty() ? 0
                                      : map_memory(range.start, range.size(), protection_of(segment),
                                                   MAP_PRIVATE | MAP_FIXED | flags, file, offset);
    if (syscall_failed(result)) {
      throw Error(fmt::format("{}: cannot map {} bytes at {:#x}: {}", path, range.size(), range.start,
                              std::strerror(static_cast<int>(-result))),
                  126);
    }
  };
  const Address start = bias + segment.p_vaddr;
  const Address file_end = start + segment.p_filesz;
  const Address zero_start = segment.p_filesz == 0 ? page_down(start) : page_up(file_end);
  map({page_down(start), zero_start}, 0, fd, page_down(segment.p_offset));
  if (segment.p_memsz == segment.p_filesz) return;
  if ((segment.p_flags & PF_W) != 0 && segment.p_filesz != 0)
    std::memset(pointer_to(file_end), 0, zero_start - file_end);
  map({zero_start, page_up(start + segment.p_memsz)}, MAP_ANONYMOUS, -1, 0);
}

Address choose_bias(const std::string& path, const debuginfo::ElfImage& image, Role role) {
  if (image.header().e_type == ET_EXEC) return 0;
  std::uint64_t alignment = kPageSize;
  for (const Elf64_Phdr& segment : image.program_headers()) {
    if (segment.p_type == PT_LOAD && std::has_single_bit(segment.p_align))
      alignment = std::max(alignment, std::min(segment.p_align, kGiB));
  }
  const Range range = image.load_range();
  if (role == Role::kProgram) return align_up(guest::kPieBase, alignment);
  if (role == Role::kOurs && process().space.is_free(Range::sized(guest::kSupportBase, range.size())))
    return guest::kSupportBase;
  auto start = process().space.place_low(range.size(), alignment);
  if (!start) start = process().space.place(0, range.size(), alignment);
  if (!start) throw Error(fmt::format("{}: is too large to load", path), 126);
  return *start - range.start;
}

LoadedFile load_file(const std::string& path, Role role) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const auto image = debuginfo::ElfImage::from_descriptor(fd);
  if (!image)
    throw Error(fmt::format("{}: cannot be loaded: {}", path,
                            fd < 0 ? std::strerror(errno) : "it is not an ELF file"),
                126);
  const Elf64_Ehdr& header = image->header();
  const Address bias = choose_bias(path, *image, role);
  LoadedFile file{bias, bias + header.e_entry, 0, header.e_phnum, false};
  if (role == Role::kProgram) note_executable(fd);
  kernel().loading = role;
  for (const Elf64_Phdr& segment : image->program_headers()) {
    if (segment.p_type == PT_GNU_STACK) file.executable_stack = (segment.p_flags & PF_X) != 0;
    if (segment.p_type != PT_LOAD) continue;
    map_segment(path, fd, segment, bias);
    if (Range::sized(segment.p_offset, segment.p_filesz).contains(header.e_phoff)) {
      file.headers = bias + segment.p_vaddr + header.e_phoff - segment.p_offset;
    }
  }
  kernel().loading = Role::kLibrary;
  if (role == Role::kOurs)
    kernel().support_code = {bias + image->load_range().start, bias + image->load_range().end};
  close(fd);
  return file;
}

Range reservation_for(const Program& program) {
  const Address bias = program.is_relocatable ? guest::kPieBase : 0;
  return Range{page_down(program.load_range.start + bias), page_up(program.load_range.end + bias)}.clipped_to(
      guest::kGuestSpace);
}

// Fills the stack from its top.
class StackWriter {
 public:
  explicit StackWriter(Range stack) : stack_(stack), sp_(stack.end - sizeof(Address)) {}

  Address sp() const { return sp_; }
  Address push(const void* bytes, std::size_t size) {
    if (size + kPageSize > sp_ - stack_.start)
      throw Error("the arguments and the environment do not fit on the stack", 126);
    sp_ -= size;
    std::memcpy(pointer_to(sp_), bytes, size);
    return sp_;
  }
  Address push_string(const char* text) { return push(text, std::strlen(text) + 1); }
  // In ascending order, with a null at the end.
  std::vector<Address> push_strings(std::span<const char* const> strings) {
    std::vector<Address> pointers(strings.size() + 1);
    for (std::size_t index = strings.size(); index-- > 0;) pointers[index] = push_string(strings[index]);
    return pointers;
  }
  void push_aligned(std::span<const Address> words) {
    sp_ = align_down(sp_ - words.size_bytes(), 16) + words.size_bytes();
    push(words.data(), words.size_bytes());
  }

 private:
  Range stack_;
  Address sp_;
};

}  // namespace

void reserve_addresses(const Program& program) { process().space.add({reservation_for(program)}); }

void load_support_object(const std::string& path) { load_file(path, Role::kOurs); }

void load_program(Thread& thread, const Program& program, std::span<const char* const> environment,
                  x86::CpuLevel cpu) {
  process().space.remove(reservation_for(program));
  const LoadedFile main = load_file(program.executable, Role::kProgram);
  const LoadedFile linker = program.interpreter.empty() ? LoadedFile{.entry = main.entry}
                                                        : load_file(program.interpreter, Role::kInterpreter);
  close_handed_program();
  const Address vdso = map_vdso();
  start_break();
  if (!grow_main_stack(main_stack_limit(),
                       PROT_READ | PROT_WRITE | (main.executable_stack ? PROT_EXEC : 0))) {
    throw Error(fmt::format("cannot map a stack of {} MiB: see 'ulimit -s' and 'ulimit -v'",
                            main_stack_limit() / kMiB));
  }

  StackWriter stack(kernel().main_stack);
  const Address name = stack.push_string(program.named_path.c_str());
  const std::vector<Address> variables = stack.push_strings(environment);
  const Address variables_start = stack.sp();
  std::vector<const char*> arguments;
  arguments.reserve(program.arguments.size());
  for (const std::string& argument : program.arguments) arguments.push_back(argument.c_str());
  std::vector<Address> words = stack.push_strings(arguments);
  const Address arguments_start = stack.sp();
  words.insert(words.begin(), arguments.size());
  words.insert(words.end(), variables.begin(), variables.end());

  const std::size_t auxv_index = words.size();
  const auto add = [&words](Address type, Address value) { words.insert(words.end(), {type, value}); };
  const auto inherit = [&add](Address type) { add(type, getauxval(type)); };
  if (vdso != 0) add(AT_SYSINFO_EHDR, vdso);
  if (getauxval(AT_MINSIGSTKSZ) != 0) inherit(AT_MINSIGSTKSZ);
  add(AT_HWCAP, x86::guest_cpuid(cpu, 1, 0).edx);
  add(AT_HWCAP2, cpu == x86::CpuLevel::kHost ? getauxval(AT_HWCAP2) : 0);
  for (const Address type : {AT_PAGESZ, AT_CLKTCK, AT_FLAGS, AT_UID, AT_EUID, AT_GID, AT_EGID, AT_SECURE})
    inherit(type);
  add(AT_PHDR, main.headers);
  add(AT_PHENT, sizeof(Elf64_Phdr));
  add(AT_PHNUM, main.header_count);
  add(AT_BASE, linker.bias);
  add(AT_ENTRY, main.entry);
  add(AT_EXECFN, name);
  add(AT_PLATFORM, stack.push_string("x86_64"));
  add(AT_RANDOM, stack.push(pointer_to(getauxval(AT_RANDOM)), 16));
  add(AT_NULL, 0);
  stack.push_aligned(words);
  kernel().auxv.assign(words.begin() + static_cast<std::ptrdiff_t>(auxv_index), words.end());

  const Address sp = stack.sp();
  present_process({arguments_start, variables_start}, {variables_start, name},
                  {sp + 8 * auxv_index, sp + 8 * words.size()}, sp, program.named_path);
  tool().on_memory_written({sp, kernel().main_stack.end});
  thread.gpr(x86::kRsp) = sp;
  thread.regs.rip = linker.entry;
  thread.regs.rflags = 0x202;
  thread.calls.set_home(kernel().main_stack);
  guest::reset_extended_state(thread);
}

}  // namespace mylna::os
