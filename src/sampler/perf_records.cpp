#include "sampler/perf_records.h"

#include <asm/perf_regs.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "sampler/kernel_symbols.h"

namespace mylna::sampler {
namespace {

// A record's size has 16 bits; the kernel shortens the copy to fit.
constexpr std::uint32_t kStackCopySize = 65528;
// The DWARF number of each sampled register, in the kernel's order: ax bx cx dx si di bp sp ip r8-r15.
constexpr std::array<unsigned, Registers::kCount> kSampledRegisters = {0, 3, 2,  1,  4,  5,  6,  7, 16,
                                                                       8, 9, 10, 11, 12, 13, 14, 15};
constexpr std::uint64_t kRegisterMask = ((1ULL << (PERF_REG_X86_IP + 1)) - 1) | 0xffULL << PERF_REG_X86_R8;

// Each whole stack takes 1 away, so the weight grows if over 5% of the stacks are too deep. A hole counts for
// less: once it is touched, it cuts only the samples that are waiting to be read.
constexpr int kWeightOfCut = 19, kWeightOfHole = 1, kTooManyCuts = 3 * kWeightOfCut;

struct SampleRecord {
  perf_event_header header;
  pid_t process, thread;
  std::uint64_t time, event;
  std::uint64_t chain_length;  // followed by that many addresses, and by a SampledState
};
struct SampledState {
  std::uint64_t abi;  // if there is none, the record ends here
  std::array<std::uint64_t, Registers::kCount> registers;
  std::uint64_t stack_room;  // followed by that many bytes, and by how many of them were filled
};
struct MappingRecord {
  perf_event_header header;
  pid_t process, thread;
  std::uint64_t start, size, file_offset, device, inode, generation;
  std::uint32_t protection, flags;  // followed by the name
};
struct NameRecord {
  perf_event_header header;
  pid_t process, thread;  // followed by the name
};
struct TaskRecord {
  perf_event_header header;
  pid_t process, parent_process, thread, parent_thread;
};
struct LostRecord {
  perf_event_header header;
  std::uint64_t event, count;
};
// Ends every record but a sample.
struct RecordTrailer {
  std::uint64_t time, event;
};

template <class Fields>
Fields fields_of(PerfRecords::Bytes bytes) {
  Fields fields{};
  std::memcpy(&fields, bytes.data(), std::min(bytes.size(), sizeof fields));
  return fields;
}

template <class Fields>
std::string text_after(PerfRecords::Bytes record) {
  const auto text = record.subspan(sizeof(Fields));
  return {text.begin(), std::find(text.begin(), text.end(), 0)};
}

// The addresses between that mark and the next.
std::span<const Address> part_of_chain(std::span<const Address> chain, Address mark) {
  auto start = std::find(chain.begin(), chain.end(), mark);
  if (start != chain.end()) ++start;
  return {start, std::find_if(start, chain.end(), [](Address each) { return each >= PERF_CONTEXT_MAX; })};
}

}  // namespace

void PerfRecords::describe(perf_event_attr& attributes) {
  attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CALLCHAIN |
                           PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attributes.exclude_callchain_kernel = !KernelSymbols::are_visible();
  attributes.sample_regs_user = kRegisterMask;
  attributes.sample_stack_user = kStackCopySize;
  attributes.sample_id_all = 1;
  attributes.mmap = attributes.mmap2 = 1;
  attributes.comm = attributes.comm_exec = 1;
  attributes.task = 1;
}

std::uint64_t PerfRecords::time_of(Bytes record) {
  if (fields_of<perf_event_header>(record).type == PERF_RECORD_SAMPLE)
    return fields_of<SampleRecord>(record).time;
  return fields_of<RecordTrailer>(record.last(sizeof(RecordTrailer))).time;
}

PerfRecords::Process& PerfRecords::process_of(pid_t process) {
  if (const auto known = processes_.find(process); known != processes_.end()) return known->second;
  Process fresh{CodeMap(recording_.objects(), process), proc::command(process)};
  fresh.code.reload(process);
  return processes_.emplace(process, std::move(fresh)).first->second;
}

PerfRecords::Thread& PerfRecords::thread_of(pid_t process, pid_t thread) {
  const auto [entry, is_new] = threads_.try_emplace(thread);
  if (is_new) {
    Process& owner = process_of(process);
    ++owner.threads;
    entry->second.label = {process, thread, proc::thread_name(thread), owner.command};
  }
  return entry->second;
}

void PerfRecords::add_running_thread(pid_t process, pid_t thread) { thread_of(process, thread); }

void PerfRecords::read(Bytes record) {
  switch (fields_of<perf_event_header>(record).type) {
    case PERF_RECORD_SAMPLE: return read_sample(record);
    case PERF_RECORD_COMM: return read_name(record);
    case PERF_RECORD_FORK: return read_fork(record);
    case PERF_RECORD_EXIT: return read_exit(record);
    case PERF_RECORD_MMAP2: {
      const auto mapping = fields_of<MappingRecord>(record);
      return process_of(mapping.process)
          .code.add({Range::sized(mapping.start, mapping.size), mapping.file_offset, mapping.inode,
                     text_after<MappingRecord>(record)});
    }
    case PERF_RECORD_LOST:
      recording_.add_lost(fields_of<LostRecord>(record).count);
      // Mappings may be among what was lost.
      for (auto& [pid, process] : processes_) {
        for (const proc::CodeMapping& mapping : proc::code_mappings(pid)) process.code.add(mapping);
      }
      return;
    default: return;
  }
}

void PerfRecords::read_sample(Bytes record) {
  const auto sample = fields_of<SampleRecord>(record);
  Thread& thread = thread_of(sample.process, sample.thread);
  if (thread.counted_through == 0) thread.counted_through = thread_of_event_[sample.event];
  if (thread.counted_through != thread_of_event_[sample.event]) return;

  const bool in_kernel = (sample.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
  const std::span chain(reinterpret_cast<const Address*>(record.data() + sizeof sample), sample.chain_length);
  const Bytes rest = record.subspan(sizeof sample + chain.size_bytes());
  const auto state = fields_of<SampledState>(rest);
  Stack stack;
  if (state.abi != PERF_SAMPLE_REGS_ABI_NONE) {
    Registers registers;
    for (std::size_t i = 0; i < kSampledRegisters.size(); ++i)
      registers.set(kSampledRegisters[i], state.registers[i]);
    const std::uint64_t filled =
        std::min(fields_of<std::uint64_t>(record.last(sizeof filled)), state.stack_room);
    StackMemory memory(registers.sp(), rest.subspan(sizeof state, filled));
    // It begins with the pc.
    if (const auto callers = part_of_chain(chain, PERF_CONTEXT_USER); callers.size() > 1)
      memory.set_frame_chain(registers.get(Registers::kFramePointer).value_or(0), callers.subspan(1));
    stack = unwind(registers, memory, process_of(sample.process).code);
    const bool is_cut = stack.end == Stack::End::kCut && !stack.frames.empty();
    const bool met_hole = is_cut && filled != state.stack_room;
    if (met_hole) touch_pages(sample.thread, {registers.sp() + filled, registers.sp() + kStackCopySize});
    note_cut(!is_cut ? 0 : met_hole ? kWeightOfHole : kWeightOfCut);
    // Inside execve and exit a process has no stack that matches its registers.
    if (in_kernel && stack.frames.empty()) stack.end = Stack::End::kWhole;
  }
  stack.in_kernel = in_kernel;
  kernel_samples_ += in_kernel ? 1 : 0;
  for (const Address address : part_of_chain(chain, PERF_CONTEXT_KERNEL))
    stack.kernel_frames.push_back(stack.kernel_frames.empty() ? address : address - 1);
  recording_.add(thread.label, recording_.intern(stack), 1);
}

void PerfRecords::note_cut(int weight) {
  if (cuts_many_stacks_) return;
  recent_cuts_ = weight != 0 ? recent_cuts_ + weight : std::max(recent_cuts_ - 1, 0);
  cuts_many_stacks_ = recent_cuts_ >= kTooManyCuts;
}

void PerfRecords::read_name(Bytes record) {
  const auto named = fields_of<NameRecord>(record);
  ThreadLabel& label = thread_of(named.process, named.thread).label;
  label.name = text_after<NameRecord>(record);
  if ((named.header.misc & PERF_RECORD_MISC_COMM_EXEC) == 0) return;
  Process& process = process_of(named.process);
  process.code.clear();
  // /proc shows the present, in which a short process may be gone or be another program.
  process.command = proc::command(named.process);
  if (process.command.empty() || proc::thread_name(named.process) != label.name) process.command = label.name;
  label.command = process.command;
}

void PerfRecords::read_fork(Bytes record) {
  const auto task = fields_of<TaskRecord>(record);
  const std::string name = thread_of(task.parent_process, task.parent_thread).label.name;
  if (task.process != task.parent_process) {
    const Process& parent = process_of(task.parent_process);
    processes_.insert_or_assign(task.process, Process{parent.code.forked_as(task.process), parent.command});
    threads_.erase(task.thread);
  }
  thread_of(task.process, task.thread).label.name = name;
}

void PerfRecords::read_exit(Bytes record) {
  const auto task = fields_of<TaskRecord>(record);
  if (threads_.erase(task.thread) != 0 && --process_of(task.process).threads <= 0)
    processes_.erase(task.process);
}

}  // namespace mylna::sampler
