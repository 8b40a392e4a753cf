#pragma once

// A process asks for a service with one packet on the socket that all processes of a run share. The packet
// starts with the service's letter, and carries the socket on which it is to be served.
namespace mylna::broker {

inline constexpr int kSharedSocket = 3;  // its number in the broker

enum class Service : char {
  kSymbols = 's',  // followed by the symbolizer's settings
  // Followed by a path. The answer is a packet with the descriptor, or with errno as its one byte.
  kCreateOutput = 'c',
  kAppendToOutput = 'a',
};

}  // namespace mylna::broker
