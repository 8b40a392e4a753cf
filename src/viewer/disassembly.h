#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "profile/code_costs.h"

namespace mylna::viewer {

struct ListedInstruction {
  Address address = 0;       // as the profile counts addresses
  Address file_address = 0;  // as objdump shows it, and as `text` gives branch targets
  std::uint32_t size = 0;
  std::string text;                          // in AT&T syntax
  std::span<const profile::CodeCost> costs;  // those within the instruction; mostly none or one
};

struct Listing {
  std::vector<ListedInstruction> instructions;  // ascending, with gaps between separate pieces of code
  std::string problem;  // why instructions have no text; those with costs are listed all the same
};

// Reads each object file once.
class Disassembler {
 public:
  // `folders` are searched for an object that is no longer at its path.
  Disassembler(const profile::Profile& profile, std::vector<std::string> folders);
  ~Disassembler();

  // `costs` is one node's stretch of costs_by_instruction(), and must outlast the listing. The listing covers
  // the whole of every symbol that they lie in.
  Listing list(profile::ObjectId object, std::span<const profile::CodeCost> costs);

 private:
  class ObjectCode;

  const profile::Profile& profile_;
  std::vector<std::string> folders_;
  std::map<profile::ObjectId, std::unique_ptr<ObjectCode>> objects_;
};

}  // namespace mylna::viewer
