#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// How vgdb and a process find each other: an abstract socket, which goes away with the process.
// A client connects, knocks (base/knock.h) and sends one line: kGdbGreeting, or kCommandGreeting and a
// monitor command. The answer is kAccepted or kRefused, and then text, or else gdb's own protocol.
namespace mylna::gdbserver {

inline constexpr std::string_view kGdbGreeting = "gdb";
inline constexpr std::string_view kCommandGreeting = "monitor ";
inline constexpr char kAccepted = 'Y', kRefused = 'N';
inline constexpr std::size_t kMaxGreetingBytes = 65536;
inline constexpr char kInterruptByte = 3;
// A thread that is starting or ending may miss a knock, so a client repeats it.
inline constexpr int kKnockIntervalMs = 1000;

// `prefix` is that of --vgdb-prefix. Both return a descriptor, or -1 with errno set.
int listen_for_clients(std::string_view prefix);
int connect_to_process(int pid, std::string_view prefix);
// This user's, in ascending order.
std::vector<int> listening_processes(std::string_view prefix);

// The process at the other end, if it is this user's.
std::optional<int> peer_of_same_user(int socket);
bool send_all(int socket, std::string_view bytes);
void knock(int pid);

struct Contact {
  int socket;
  char verdict;  // 0 if the process ended first
};
// A client's part, up to the verdict. A timeout of 0 waits for ever. Throws Error.
Contact greet(int pid, std::string_view prefix, int timeout_seconds, std::string line);
// Its start, on one line.
std::string command_line_of(int pid);

}  // namespace mylna::gdbserver
