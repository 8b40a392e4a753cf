#include "os/tasks/core_file.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/procfs.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "guest/layout.h"
#include "guest/vector_state.h"
#include "os/signals/signals.h"

namespace mylna::os {
namespace {

constexpr SignalSet kDumpingSignals = kFaultSignals | signal_bit(SIGQUIT) | signal_bit(SIGABRT) |
                                      signal_bit(SIGSYS) | signal_bit(SIGXCPU) | signal_bit(SIGXFSZ);
constexpr std::uint64_t kPieceBytes = 256 * kKiB;

void add_note(std::string& notes, std::uint32_t type, const void* data, std::uint32_t size) {
  constexpr std::array<char, 8> kOwner{"CORE"};
  const Elf64_Nhdr header{sizeof "CORE", size, type};
  notes.append(reinterpret_cast<const char*>(&header), sizeof header).append(kOwner.data(), kOwner.size());
  notes.append(static_cast<const char*>(data), size).resize(align_up(notes.size(), 4));
}

void add_thread_notes(std::string& notes, Thread& thread, int signal) {
  using namespace x86;
  const auto& gpr = thread.regs.gpr;
  const user_regs_struct registers{.r15 = gpr[kR15],
                                   .r14 = gpr[kR14],
                                   .r13 = gpr[kR13],
                                   .r12 = gpr[kR12],
                                   .rbp = gpr[kRbp],
                                   .rbx = gpr[kRbx],
                                   .r11 = gpr[kR11],
                                   .r10 = gpr[kR10],
                                   .r9 = gpr[kR9],
                                   .r8 = gpr[kR8],
                                   .rax = gpr[kRax],
                                   .rcx = gpr[kRcx],
                                   .rdx = gpr[kRdx],
                                   .rsi = gpr[kRsi],
                                   .rdi = gpr[kRdi],
                                   .orig_rax = ~0ULL,
                                   .rip = thread.regs.rip,
                                   .cs = 0x33,
                                   .eflags = thread.regs.rflags,
                                   .rsp = gpr[kRsp],
                                   .ss = 0x2B,
                                   .fs_base = thread.regs.fs_base,
                                   .gs_base = thread.regs.gs_base};
  elf_prstatus status{.pr_cursig = static_cast<short>(signal), .pr_pid = thread.tid};
  std::memcpy(&status.pr_reg, &registers, sizeof registers);
  add_note(notes, NT_PRSTATUS, &status, sizeof status);
  if (thread.extended_saved)
    add_note(notes, NT_FPREGSET, guest::extended_image(thread).data(), guest::kLegacyImageSize);
}

// A debugger takes the first thread for the one that got the signal.
std::string core_notes(Thread& thread, const siginfo_t& info) {
  std::string notes;
  add_thread_notes(notes, thread, info.si_signo);
  add_note(notes, NT_SIGINFO, &info, sizeof info);
  elf_prpsinfo description{.pr_pid = getpid()};
  prctl(PR_GET_NAME, &description.pr_fname);
  kernel().executable.copy(&description.pr_psargs[0], sizeof description.pr_psargs - 1);
  add_note(notes, NT_PRPSINFO, &description, sizeof description);
  add_note(notes, NT_AUXV, kernel().auxv.data(), kernel().auxv.size() * sizeof(Address));
  process().world.for_each_thread([&](Thread& other) {
    if (&other != &thread) add_thread_notes(notes, other, info.si_signo);
  });
  return notes;
}

bool has_used_page(int page_map, Range piece) {
  constexpr std::uint64_t kPresentOrSwapped = 3ULL << 62;
  std::array<std::uint64_t, kPieceBytes / kPageSize> entries{};
  pread(page_map, entries.data(), piece.size() / kPageSize * sizeof entries[0],
        static_cast<off_t>(piece.start / kPageSize * sizeof entries[0]));
  return std::any_of(entries.begin(), entries.end(),
                     [](std::uint64_t entry) { return (entry & kPresentOrSwapped) != 0; });
}

// Each has the data of a run of used pieces. The unused ones behind it read as zeros, and take no room.
std::vector<Elf64_Phdr> core_segments(int page_map) {
  using Kind = guest::Mapping::Kind;
  std::vector<Elf64_Phdr> segments;
  for (const guest::Mapping& mapping : process().space.within(guest::kGuestSpace)) {
    if (!mapping.allows(PROT_READ)) continue;
    const Elf64_Word flags =
        PF_R | (mapping.allows(PROT_WRITE) ? PF_W : 0) | (mapping.allows(PROT_EXEC) ? PF_X : 0);
    // What a file holds is not zeros. As in the kernel's dump, shared ones are left out.
    const bool is_file = mapping.kind == Kind::kFile || mapping.kind == Kind::kModule;
    if (is_file && mapping.shared) continue;
    for (Address start = mapping.range.start; start < mapping.range.end; start += kPieceBytes) {
      const Range piece = Range::sized(start, kPieceBytes).clipped_to(mapping.range);
      const bool used = is_file || has_used_page(page_map, piece);
      if (start == mapping.range.start || (used && segments.back().p_filesz != segments.back().p_memsz))
        segments.push_back({.p_type = PT_LOAD, .p_flags = flags, .p_vaddr = start, .p_align = kPageSize});
      segments.back().p_memsz += piece.size();
      if (used) segments.back().p_filesz += piece.size();
    }
  }
  return segments;
}

// Returns errno, or 0. Like the kernel's, the file is cut off at `limit`.
int write_core(int fd, const std::string& notes, std::vector<Elf64_Phdr> segments, std::uint64_t limit) {
  segments.insert(segments.begin(), {.p_type = PT_NOTE, .p_filesz = notes.size(), .p_align = 4});
  segments.resize(std::min<std::size_t>(segments.size(), PN_XNUM - 1));
  std::uint64_t end = sizeof(Elf64_Ehdr) + segments.size() * sizeof(Elf64_Phdr);
  for (Elf64_Phdr& segment : segments) {
    segment.p_offset = align_up(end, segment.p_align);
    end = segment.p_offset + segment.p_filesz;
  }
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_CORE,
      .e_machine = EM_X86_64,
      .e_version = EV_CURRENT,
      .e_phoff = sizeof header,
      .e_ehsize = sizeof header,
      .e_phentsize = sizeof(Elf64_Phdr),
      .e_phnum = static_cast<Elf64_Half>(segments.size())};
  int failure = 0;
  const auto put = [&](std::uint64_t offset, const void* data, std::uint64_t size) {
    for (Range rest = Range::sized(offset, size).clipped_to({0, limit}); !rest.empty() && failure == 0;) {
      const ssize_t done = pwrite(fd, pointer_to(address_of(data) + rest.start - offset), rest.size(),
                                  static_cast<off_t>(rest.start));
      // A mapping may reach past the end of its file.
      if (done < 0 && errno != EFAULT) failure = errno;
      rest.start = done > 0 ? rest.start + done : rest.end;
    }
  };
  put(0, &header, sizeof header);
  put(header.e_phoff, segments.data(), segments.size() * sizeof(Elf64_Phdr));
  for (const Elf64_Phdr& segment : segments)
    put(segment.p_offset, segment.p_type == PT_NOTE ? notes.data() : pointer_to<char>(segment.p_vaddr),
        segment.p_filesz);
  return failure;
}

}  // namespace

void write_core_file(Thread& thread, const siginfo_t& info) {
  rlimit limit{};
  getrlimit(RLIMIT_CORE, &limit);
  if ((signal_bit(info.si_signo) & kDumpingSignals) == 0 || limit.rlim_cur < kPageSize ||
      prctl(PR_GET_DUMPABLE) != 1)
    return;
  const std::string path = fmt::format("vgcore.{}", getpid());
  const int page_map = open("/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
  const int fd = page_map < 0 ? -1 : open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  const int failure =
      fd < 0 ? errno : write_core(fd, core_notes(thread, info), core_segments(page_map), limit.rlim_cur);
  close(fd);
  close(page_map);
  process().log.info(
      failure == 0 ? fmt::format("The core file is {}", path)
                   : fmt::format("The core file {} cannot be written: {}", path, std::strerror(failure)));
}

}  // namespace mylna::os
