#include "gdbserver/inspection.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <link.h>
#include <unistd.h>

#include "guest/memory.h"
#include "os/kernel.h"

namespace mylna::gdbserver {
namespace {

// A thread's name may be cut in the middle of a character.
std::string as_xml_attribute(std::string_view text, bool is_path = false) {
  std::string safe;
  for (const char byte : text) {
    const bool plain = std::string_view("<>&\"").find(byte) == std::string_view::npos;
    const bool is_legal = static_cast<unsigned char>(byte) >= ' ' && (byte > 0 || is_path);
    safe += !is_legal ? "?" : plain ? std::string(1, byte) : fmt::format("&#{};", int{byte});
  }
  return safe;
}

// glibc describes its structures for libthread_db, as a size, a count and an offset.
std::optional<std::uint32_t> module_id_offset() {
  std::optional<std::uint32_t> offset;
  for (const auto& module : os::process().modules.loaded()) {
    if (!module->soname.starts_with("libc.so") && !module->soname.starts_with("libpthread.so")) continue;
    const auto image = module->image();
    if (!image) continue;
    image->for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
      if (symbol.name == "_thread_db_link_map_l_tls_modid")
        offset = guest::read<std::uint32_t>(module->bias + symbol.value + 8);
    });
  }
  return offset;
}

Address dynamic_section(const guest::Module& module) {
  const auto image = module.image();
  if (!image) return 0;
  for (const Elf64_Phdr& segment : image->program_headers()) {
    if (segment.p_type == PT_DYNAMIC) return module.bias + segment.p_vaddr;
  }
  return 0;
}

// 0 for a static program, and until the dynamic linker has made its list.
Address first_link_map(const guest::Module& program) {
  for (Address place = dynamic_section(program);; place += sizeof(Elf64_Dyn)) {
    const auto entry = guest::read<Elf64_Dyn>(place);
    if (!entry || entry->d_tag == DT_NULL) return 0;
    if (entry->d_tag == DT_DEBUG)
      return address_of(guest::read<r_debug>(entry->d_un.d_ptr).value_or(r_debug{}).r_map);
  }
}

std::string library_element(std::string_view path, Address link_map, Address bias, Address dynamic) {
  return fmt::format(R"(<library name="{}" lm="{:#x}" l_addr="{:#x}" l_ld="{:#x}" lmid="0x0"/>)",
                     as_xml_attribute(path, true), link_map, bias, dynamic);
}

}  // namespace

std::vector<guest::Thread*> all_threads() {
  std::vector<guest::Thread*> threads;
  os::process().world.for_each_thread([&](guest::Thread& thread) { threads.push_back(&thread); });
  return threads;
}

guest::Thread* find_thread(std::uint64_t tid) {
  for (guest::Thread* thread : all_threads()) {
    if (static_cast<std::uint64_t>(thread->tid) == tid) return thread;
  }
  return nullptr;
}

std::string thread_list_xml() {
  std::string xml = "<threads>";
  for (const guest::Thread* thread : all_threads()) {
    const std::string name =
        thread->name.empty() ? "" : fmt::format(R"( name="{}")", as_xml_attribute(thread->name));
    xml += fmt::format(R"(<thread id="{:x}"{}>tid {}</thread>)", thread->tid, name, thread->number);
  }
  return xml + "</threads>";
}

std::string library_list_xml() {
  using Role = guest::Module::Role;
  constexpr int kMaxLibraries = 1 << 16;
  const auto modules = os::process().modules.loaded();
  Address first = 0;
  for (const auto& module : modules) {
    if (module->role == Role::kProgram) first = first_link_map(*module);
  }
  std::string xml = fmt::format(R"(<library-list-svr4 version="1.0" main-lm="{:#x}">)", first);
  Address place = first;
  for (int count = 0; count < kMaxLibraries; ++count) {
    const auto map = guest::read<link_map>(place);
    if (!map) break;
    const std::string path = guest::read_string(address_of(map->l_name)).value_or("");
    if (place != first && !path.empty() && !os::kernel().vdso.contains(address_of(map->l_ld)))
      xml += library_element(path, place, map->l_addr, address_of(map->l_ld));
    place = address_of(map->l_next);
  }
  for (const auto& module : modules) {
    if (module->role == Role::kOurs || (module->role == Role::kInterpreter && first == 0))
      xml += library_element(module->path, 0, module->bias, dynamic_section(*module));
  }
  return xml + "</library-list-svr4>";
}

std::string read_memory(Range range) {
  if (range.empty()) return {};
  std::string bytes(os::process().space.first_without(range, PROT_READ) - range.start, 0);
  return guest::copy_in(bytes.data(), range.start, bytes.size()) ? bytes : std::string();
}

bool write_memory(Address address, std::string_view bytes) {
  const Range range = Range::sized(address, bytes.size());
  if (range.empty() || !os::process().space.allows(range, PROT_NONE)) return bytes.empty();
  bool written = guest::copy_out(address, bytes.data(), bytes.size());
  if (!written) {
    const int memory = open("/proc/thread-self/mem", O_WRONLY | O_CLOEXEC);
    written = pwrite(memory, bytes.data(), bytes.size(), static_cast<off_t>(address)) == std::ssize(bytes);
    close(memory);
  }
  if (!written) return false;
  os::tool().on_memory_written(range);
  os::process().translations->invalidate(range);
  return true;
}

std::optional<Address> thread_local_address(const guest::Thread& thread, Address link_map,
                                            std::uint64_t offset) {
  constexpr std::uint64_t kVectorEntryBytes = 16;
  std::optional<std::uint64_t> module_id = 1;  // of a static program
  if (link_map != 0) {
    const auto field = module_id_offset();
    module_id = field ? guest::read<std::uint64_t>(link_map + *field) : std::nullopt;
  }
  const auto vector = guest::read<Address>(thread.regs.fs_base + 8);
  if (!vector || module_id.value_or(0) == 0) return std::nullopt;
  const auto block = guest::read<Address>(*vector + *module_id * kVectorEntryBytes);
  if (!block || *block == 0 || *block == ~Address{0}) return std::nullopt;
  return *block + offset;
}

}  // namespace mylna::gdbserver
