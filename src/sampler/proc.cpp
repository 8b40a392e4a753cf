#include "sampler/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <sstream>

#include "sampler/descriptor.h"

namespace mylna::sampler::proc {
namespace {

std::vector<pid_t> numbered_entries(const std::string& folder) {
  std::vector<pid_t> numbers;
  DIR* listing = opendir(folder.c_str());
  if (listing == nullptr) return numbers;
  while (const dirent* entry = readdir(listing)) {
    if (const long number = std::strtol(entry->d_name, nullptr, 10))
      numbers.push_back(static_cast<pid_t>(number));
  }
  closedir(listing);
  return numbers;
}

}  // namespace

std::string path(pid_t id, std::string_view entry) { return fmt::format("/proc/{}/{}", id, entry); }

std::string read(pid_t id, std::string_view entry) {
  const Descriptor file(open(path(id, entry).c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, kPageSize> buffer;
  for (ssize_t size = 0; (size = ::read(file.get(), buffer.data(), buffer.size())) > 0;)
    text.append(buffer.data(), size);
  return text;
}

std::string thread_name(pid_t thread) {
  const std::string line = read(thread, "comm");
  return line.substr(0, line.rfind('\n'));
}

std::string command(pid_t process) {
  std::string words = read(process, "cmdline");
  words.erase(words.find_last_not_of('\0') + 1);
  std::replace(words.begin(), words.end(), '\0', ' ');
  return words;
}

pid_t status_number(pid_t thread, std::string_view key) {
  const std::string status = read(thread, "status");
  const std::string label = fmt::format("\n{}:", key);
  const std::size_t at = status.find(label);
  return at == std::string::npos ? 0
                                 : static_cast<pid_t>(std::strtol(&status[at + label.size()], nullptr, 10));
}

std::vector<pid_t> threads(pid_t process) { return numbered_entries(path(process, "task")); }

std::vector<pid_t> family(pid_t root) {
  std::multimap<pid_t, pid_t> children;
  for (const pid_t process : numbered_entries("/proc")) {
    if (process != getpid() && process != root) children.emplace(status_number(process, "PPid"), process);
  }
  std::vector<pid_t> members{root};
  for (std::size_t i = 0; i < members.size(); ++i) {
    for (auto [child, end] = children.equal_range(members[i]); child != end; ++child)
      members.push_back(child->second);
  }
  return members;
}

std::vector<CodeMapping> code_mappings(pid_t thread) {
  std::vector<CodeMapping> mappings;
  std::istringstream lines(read(thread, "maps"));
  for (std::string line; std::getline(lines, line);) {
    if (line.find('x', line.find(' ')) != line.find(' ') + 3) continue;
    std::istringstream fields(line);
    CodeMapping mapping;
    char dash = 0;
    std::string unused;
    fields >> std::hex >> mapping.range.start >> dash >> mapping.range.end >> unused >> mapping.file_offset >>
        unused >> std::dec >> mapping.inode >> std::ws;
    std::getline(fields, mapping.name);
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

}  // namespace mylna::sampler::proc
