#pragma once

#include <string>
#include <vector>

#include "guest/thread.h"
#include "tools/memcheck/leaks/loss_records.h"

// The world must be stopped for all of these.
namespace mylna::memcheck {

struct LeakFindings {
  std::vector<SearchedBlock> blocks;
  std::vector<LossRecord> records;
  LeakTotals totals;
};

struct LeakQuery {
  enum class Change : std::uint8_t { kAny, kIncreased, kChanged, kNew };

  static LeakQuery of_options(bool in_full);

  bool in_full = false;
  options::LeakKinds shown, errors;
  options::Set<options::Heuristic> heuristics;
  Change change = Change::kAny;                     // which records are shown, compared with `previous`
  const LeakFindings* previous = nullptr;           // null at exit
  std::uint64_t limit = UINT64_MAX;                 // only so many records, the largest, are shown
  std::string* answer = nullptr;                    // takes the text in the log's place
  const options::FilePattern* tree_file = nullptr;  // takes the records
};

LeakFindings check_for_leaks(guest::Thread& thread, const LeakQuery& query);
// The headline and the stack.
std::string loss_record_text(const std::vector<LossRecord>& records, std::size_t index,
                             const LossRecord* before = nullptr);

// The live blocks by stack. Returns a line that names the file.
std::string write_memory_tree(const options::FilePattern& file);

// The HEAP SUMMARY, and the leak check that the options ask for.
void report_heap_at_exit(guest::Thread& thread);

}  // namespace mylna::memcheck
