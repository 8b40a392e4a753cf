#include "os/loader/program.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "debuginfo/elf_image.h"
#include "guest/layout.h"

namespace mylna::os {
namespace {

constexpr int kNotFound = 127, kCannotExecute = 126;
constexpr std::size_t kHeadBytes = 256;  // as much of a #! line as the kernel reads
constexpr int kMaxScriptDepth = 5;

[[noreturn]] void refuse(const std::string& path, std::string_view cause, int status = kCannotExecute) {
  throw Error(fmt::format("{}: {}", path, cause), status);
}

std::string search(const std::string& name, std::string_view folders) {
  if (name.find('/') != std::string::npos) return name;
  std::string not_executable;
  for (std::size_t start = 0; start <= folders.size() && !name.empty();) {
    const std::size_t end = std::min(folders.find(':', start), folders.size());
    std::string path = fmt::format("{}/{}", end == start ? "." : folders.substr(start, end - start), name);
    struct stat status {};
    if (stat(path.c_str(), &status) == 0 && !S_ISDIR(status.st_mode)) {
      if (access(path.c_str(), X_OK) == 0) return path;
      if (not_executable.empty()) not_executable = path;
    }
    start = end + 1;
  }
  if (!not_executable.empty()) return not_executable;
  const bool is_here = access(name.c_str(), X_OK) == 0;
  refuse(name, is_here ? fmt::format("command not found; did you mean ./{}?", name) : "command not found",
         kNotFound);
}

std::string read_head(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0)
    refuse(path, std::strerror(errno), errno == EACCES ? kCannotExecute : kNotFound);
  if (!S_ISREG(status.st_mode))
    refuse(path, S_ISDIR(status.st_mode) ? "is a directory" : "is not a regular file");
  if (access(path.c_str(), X_OK) != 0) refuse(path, std::strerror(errno));
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    refuse(path, fmt::format("cannot be read, which mylna must do to run it: {}", std::strerror(errno)));
  std::string head(kHeadBytes, '\0');
  head.resize(std::max<ssize_t>(read(fd, head.data(), head.size()), 0));
  close(fd);
  return head;
}

void refuse_sanitizers(const std::string& path, const debuginfo::ElfImage& image) {
  const auto check = [&path](std::string_view name) {
    const char* sanitizer = name == "__asan_init"   ? "AddressSanitizer"
                            : name == "__tsan_init" ? "ThreadSanitizer"
                            : name == "__msan_init" ? "MemorySanitizer"
                            : name == "__lsan_init" ? "LeakSanitizer"
                                                    : nullptr;
    if (sanitizer == nullptr) return;
    refuse(path, fmt::format("is built with {}, whose fixed mappings collide with mylna's; rebuild it "
                             "without -fsanitize",
                             sanitizer));
  };
  const auto symbols = image.dynamic_symbols();
  for (const Elf64_Sym& entry : symbols.entries) {
    if (ELF64_ST_BIND(entry.st_info) != STB_WEAK) check(symbols.name_of(entry));
  }
  // A runtime that is linked in need not be exported.
  image.for_each_symbol([&check](const debuginfo::ElfSymbol& symbol) { check(symbol.name); });
}

debuginfo::ElfImage check_elf(const std::string& path, std::string_view head) {
  if (!head.starts_with(ELFMAG)) refuse(path, "is not an ELF executable");
  if (head.size() > EI_CLASS && head[EI_CLASS] == ELFCLASS32)
    refuse(path, "is a 32-bit program; mylna runs x86-64 programs only");
  if (head.size() < sizeof(Elf64_Ehdr)) refuse(path, "is truncated: its ELF header is incomplete");
  Elf64_Ehdr header;
  std::memcpy(&header, head.data(), sizeof header);
  if (header.e_machine != EM_X86_64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    refuse(path,
           fmt::format("is built for another architecture (ELF machine {}); mylna runs x86-64 programs only",
                       header.e_machine));
  }
  if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
    refuse(path, "is an ELF file but not an executable");
  const auto image = debuginfo::ElfImage::open(path);
  if (!image || image->program_headers().empty())
    refuse(path, "is truncated or damaged: its program headers are missing");
  const std::size_t file_size = image->bytes().size();
  for (const Elf64_Phdr& segment : image->program_headers()) {
    if (segment.p_type != PT_LOAD) continue;
    if (segment.p_offset > file_size || segment.p_filesz > file_size - segment.p_offset) {
      refuse(path, "is truncated: a segment reaches past the end of the file");
    }
    if (segment.p_filesz > segment.p_memsz || (segment.p_vaddr - segment.p_offset) % kPageSize != 0)
      refuse(path, "is damaged: it has a malformed segment");
    if (!guest::in_guest_space(segment.p_vaddr, segment.p_memsz))
      refuse(path, "is linked above 16 TiB, where mylna's own memory lies");
  }
  if (image->load_range().empty()) refuse(path, "is damaged: it has nothing to load");
  return *image;
}

// The interpreter and its one optional argument.
std::vector<std::string> parse_script_line(const std::string& path, std::string_view head) {
  constexpr std::string_view kBlank = " \t";
  std::string_view line = head.substr(2, head.find('\n') - 2);
  line.remove_prefix(std::min(line.find_first_not_of(kBlank), line.size()));
  line = line.substr(0, line.find_last_not_of(kBlank) + 1);
  if (line.empty()) refuse(path, "has a #! line that names no interpreter");
  const std::size_t split = line.find_first_of(kBlank);
  std::vector<std::string> words{std::string(line.substr(0, split))};
  if (split != std::string_view::npos) words.emplace_back(line.substr(line.find_first_not_of(kBlank, split)));
  if (words[0].ends_with('\r'))
    refuse(path, "bad interpreter: its #! line ends in a carriage return (CRLF line ends)");
  if (access(words[0].c_str(), X_OK) != 0)
    refuse(path, fmt::format("bad interpreter {}: {}", words[0], std::strerror(errno)));
  return words;
}

}  // namespace

Program find_program(const std::vector<std::string>& command, std::optional<std::string_view> search_path) {
  Program program{.named_path = search(command.front(), search_path.value_or("/bin:/usr/bin")),
                  .arguments = command};
  program.executable = program.named_path;
  for (int depth = 0;; ++depth) {
    const std::string head = read_head(program.executable);
    if (head.starts_with(ELFMAG)) {
      const debuginfo::ElfImage image = check_elf(program.executable, head);
      refuse_sanitizers(program.executable, image);
      program.interpreter = image.interpreter();
      program.load_range = image.load_range();
      program.is_relocatable = image.header().e_type == ET_DYN;
      break;
    }
    if (depth == kMaxScriptDepth) refuse(program.named_path, "has too many levels of #! interpreters");
    program.is_bare_script = !head.starts_with("#!");
    if (program.is_bare_script && (head.empty() || head.find('\0') != std::string::npos)) {
      refuse(program.executable,
             head.empty() ? "is empty" : "cannot execute binary file: it is neither ELF nor a script");
    }
    const auto words = program.is_bare_script ? std::vector<std::string>{"/bin/sh"}
                                              : parse_script_line(program.executable, head);
    program.arguments.front() = program.executable;
    program.arguments.insert(program.arguments.begin(), words.begin(), words.end());
    program.executable = words.front();
  }
  if (program.interpreter.empty()) return program;
  if (access(program.interpreter.c_str(), F_OK) != 0) {
    refuse(program.executable, fmt::format("its dynamic linker {} is missing", program.interpreter),
           kNotFound);
  }
  check_elf(program.interpreter, read_head(program.interpreter));
  return program;
}

}  // namespace mylna::os
