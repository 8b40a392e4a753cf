#pragma once

#include <memory>

#include "tool/process.h"
#include "tools/callgrind/simulator.h"
#include "tools/callgrind/thread_area.h"

namespace mylna::callgrind {

// What all threads' recorders refer to, and generators are handed.
struct Shared : tool::Tool {
  // Activations of a stack that no thread is on.
  using ParkedStack = std::vector<Activation>;

  explicit Shared(tool::Process& its_process)
      : process(its_process), settings(process.options), code(settings, process.symbolizer) {}

  tool::Process& process;
  Settings settings;
  CodeMap code;
  std::atomic<std::uint64_t> runs_traced = 0;  // for --dump-every-bb
  std::mutex parked_mutex;
  std::unordered_map<Address, ParkedStack> parked;  // by their outermost frames
};

// Something that has to wait until the thread may stop the world.
struct Request {
  enum class Kind { kDump, kZero };
  Kind kind;
  std::string trigger;
};

// What Recorder::harvest reports. Each item may come more than once.
class CostSink {
 public:
  virtual void add_cost(const Context& context, Address pc, const Counts& costs) = 0;
  virtual void add_call(const Context& caller, const Edge& edge, const Counts& inclusive) = 0;
  virtual void add_jump(const Context& context, Address pc, Address target, Count executed, Count taken,
                        bool conditional) = 0;

 protected:
  ~CostSink() = default;
};

// One thread's counters and open calls. Emitted code does the usual cases of transfer() and leave() by
// itself. Others may touch a recorder only with the world stopped.
//
// The functions that helpers call save the thread's extended state only when they need a library.
class Recorder {
 public:
  explicit Recorder(Shared& shared);

  static Recorder& of(guest::Thread& thread) { return *thread.state<Recorder*>(); }
  // From the thread itself. A later thread with the same number goes on with the same counters.
  void attach(guest::Thread& thread);
  void detach();
  guest::Thread* thread() const { return thread_; }
  const std::string& thread_name() const { return thread_ != nullptr ? thread_->name : last_name_; }
  Count* first_plane() { return planes_.front(); }
  ThreadArea& area() { return *reinterpret_cast<ThreadArea*>(planes_.front()); }

  // In activations.cpp. The thread is about to call or jump, or to return.
  void transfer(const CallSite& site, Address target);
  void leave();
  // It has come to its rip in some way that emitted code does not see.
  void arrive();
  void enter_signal(Address sp);
  enum class StackChange { kLeft, kParked, kResumed };
  void note(StackChange change, std::span<const guest::Frame> frames);
  // A vfork child runs on its parent's recorder.
  void before_loan();
  void after_loan();
  void close_all();
  // Moves the calls that emitted code has opened from the thread's frames to the stack of activations.
  // Async-signal-safe.
  void gather_inline_calls();
  std::span<const Activation> activations() {
    gather_inline_calls();
    return {stack_ + 1, area().top + 1};
  }
  // The inclusive costs since the last harvest of each one's edge.
  std::vector<Counts> open_costs();
  // From any thread.
  void forget_routes(Range code);

  // In recorder.cpp.
  void catch_up();  // with what emitted code has done: its trace, or its calls
  void finish_repeat(const Run& run, const x86::Instruction& instruction, bool faulted);
  void abandon(const Run& run);
  void count_jump(const CallSite& site, Address target);
  void start_system_call();
  void finish_system_call();
  void toggle_collection();
  bool is_collecting() const { return collecting_; }
  void clear_caches();
  // The costs since the last harvest.
  Counts uncollected();

  // In harvest.cpp. Reports all costs and sets them to zero.
  void harvest(CostSink& sink);

  std::vector<Request> requests;

 private:
  static constexpr std::size_t kStackBytes = kGiB;

  struct EdgeKey {
    const CallSite* site;
    const Function* callee;
    std::uint64_t callers;  // a hash
    std::uint32_t caller_plane;
    unsigned depth;
    Edge::Kind kind;
    bool through_skipped;

    bool operator==(const EdgeKey&) const = default;
  };
  struct EdgeHash {
    std::size_t operator()(const EdgeKey& key) const {
      return mix(address_of(key.site) + key.callers + key.depth, address_of(key.callee) + key.caller_plane);
    }
  };
  struct PendingChange {
    StackChange change;
    std::vector<Address> sps;  // the outermost first
  };
  struct Loan {
    int tid;
    Shared::ParkedStack activations;
  };
  // A place in the code, in the context that has `plane` there.
  struct Place {
    Function* function;
    std::uint32_t plane;
    Address pc;     // or the Run that a fault has cut short
    Address other;  // the target of a jump, or the place of that fault

    auto operator<=>(const Place&) const = default;
  };

  // In activations.cpp.
  Edge& open(const CallSite* site, Function& callee, Address target, Address sp, Count calls);
  void open_signal(Address sp);
  void push(Edge& edge, Address sp, Count calls);
  void pop(bool returned);
  void close(Edge& edge);
  bool return_within_frame(const Function& function);
  bool settle();
  void drop_left(const std::vector<Address>& sps);
  void reopen(const Shared::ParkedStack& activations);
  void make_room();
  void request(Request::Kind kind, const char* option, const Function& function);

  // In edges.cpp.
  Function& function_at(Address pc);
  template <class Visitor>
  void for_each_caller(const Function& callee, Visitor&& visit);
  Edge& find_edge(const CallSite* site, Function& callee, Address target);
  Edge& make_edge(const EdgeKey& key, Function& callee, Address target);
  Edge& allocate_edge();
  const Context& find_context(Function& function, unsigned level, std::uint64_t callers);
  const Context& context_in(Function& function, std::uint32_t plane);
  bool add_plane();
  void cache_edge(const CallSite& site, Address target, Edge& edge);

  // In recorder.cpp and harvest.cpp.
  const Counts& now();
  void add_instructions(Count count);
  void set_now(const Counts& totals);
  void select_plane() { area().plane = collecting_ ? area().top->edge->plane : discarded_; }
  std::uint32_t current_plane(const Function& function);
  void harvest_run(const Run& run, std::uint32_t index, CostSink& sink);
  void harvest_edges(CostSink& sink);
  void shift_open_edges(bool closing);

  Shared& shared_;
  const Settings& settings_;
  guest::Thread* thread_ = nullptr;
  std::string last_name_;
  std::vector<Count*> planes_;
  Count* discarded_;  // a plane that is never read
  Activation* stack_;
  Arena records_{4 * kGiB};
  std::unique_ptr<Simulator> simulator_;

  bool collecting_ = true;
  Counts totals_{};  // without a simulator, kIr is a copy of the thread's ticks
  Counts frozen_{};  // the totals, while nothing is collected
  Counts in_handlers_{};
  Counts harvested_{};
  std::vector<Counts> interrupted_;  // the totals at each open kSignal edge
  Address system_call_pc_ = 0;
  std::array<Count, 2> system_call_start_{};

  Edge* signal_edge_;
  Count unused_active_ = 0;
  std::unordered_map<EdgeKey, Edge*, EdgeHash> edges_;
  std::vector<Edge*> edge_list_;  // in an order that is the same in every run
  std::unordered_map<std::uint64_t, Context> contexts_;
  std::unordered_map<const Function*, std::vector<const Context*>> contexts_by_plane_;
  std::unordered_map<Address, Function*> functions_;
  std::uint64_t known_removals_ = 0;
  std::mutex routes_mutex_;
  std::vector<Route*> routes_;
  std::vector<PendingChange> pending_;
  std::vector<Loan> loans_;

  std::map<Place, Count> abandoned_;
  std::map<Place, Count> indirect_jumps_;
  std::map<Place, Counts> other_costs_;
};

}  // namespace mylna::callgrind
