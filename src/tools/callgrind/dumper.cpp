#include "tools/callgrind/dumper.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "profile/ending.h"
#include "profile/writers.h"
#include "report/output_file.h"

namespace mylna::callgrind {
namespace {

// Or a link to one of the process's descriptors, such as /dev/stdout.
bool is_device(const std::string& path) {
  struct stat status {};
  return path.starts_with("/dev/") && lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
}

class DiscardingSink final : public CostSink {
  void add_cost(const Context&, Address, const Counts&) override {}
  void add_call(const Context&, const Edge&, const Counts&) override {}
  void add_jump(const Context&, Address, Address, Count, Count, bool) override {}
};

// Holds the records until all of their addresses can be looked up at once.
class PartSink final : public CostSink {
 public:
  PartSink(const Settings& settings, SourceMap& sources, profile::Profile& profile)
      : settings_(settings), sources_(sources), profile_(profile), builder_(profile) {}

  void add_cost(const Context& context, Address pc, const Counts& costs) override {
    add(totals, costs);
    // Most code comes without lines, and then nothing tells its instructions apart.
    Entry& entry = entry_of(context);
    if (!entry.has_lines && !settings_.options.dump_instr) return add(entry.sum, costs);
    costs_.push_back({place(context, pc), keep(costs)});
  }
  void add_call(const Context& caller, const Edge& edge, const Counts& inclusive) override {
    calls_.push_back(
        {place(caller, edge.site->pc), place(*edge.callee, edge.target), edge.count, keep(inclusive)});
  }
  void add_jump(const Context& context, Address pc, Address target, Count executed, Count taken,
                bool conditional) override {
    jumps_.push_back({place(context, pc), place(context, target), executed, taken, conditional});
  }

  bool empty() const { return entries_.empty(); }

  profile::Part finish() {
    for (Entry& entry : entries_) {
      if (entry.sum != Counts{})
        costs_.push_back({{&entry, entry.context->function->range.start}, keep(entry.sum)});
    }
    for (const SelfCost& cost : costs_) builder_.add_cost(site(cost.place), pool_[cost.costs]);
    for (const Call& call : calls_)
      builder_.add_call(site(call.from), site(call.to), call.count, pool_[call.inclusive]);
    for (const Jump& jump : jumps_)
      builder_.add_jump(site(jump.from), site(jump.to), jump.executed, jump.taken, jump.conditional);
    return builder_.finish();
  }

  Counts totals{};

 private:
  struct Entry {
    const Context* context;
    bool has_lines;
    profile::FunctionId id = profile::kNone;
    Counts sum{};  // of the costs that have no record of their own
  };
  struct Place {
    Entry* entry;
    Address pc;
  };
  struct SelfCost {
    Place place;
    profile::CostRef costs;
  };
  struct Call {
    Place from, to;
    Count count;
    profile::CostRef inclusive;
  };
  struct Jump {
    Place from, to;
    Count executed, taken;
    bool conditional;
  };

  Entry& entry_of(const Context& context) {
    if (last_entry_ != nullptr && last_entry_->context == &context) return *last_entry_;
    Entry*& known = entries_by_context_[&context];
    if (known == nullptr)
      known = &entries_.emplace_back(Entry{&context, sources_.has_lines(*context.function)});
    return *(last_entry_ = known);
  }

  Place place(const Context& context, Address pc) {
    Entry& entry = entry_of(context);
    if (entry.has_lines) sources_.expect(*context.function, pc);
    return {&entry, pc};
  }

  profile::CostRef keep(const Counts& costs) {
    std::array<profile::Cost, kEventCount> ordered;
    std::size_t count = 0;
    for (const Event event : settings_.events) ordered[count++] = static_cast<profile::Cost>(costs[event]);
    return pool_.add({ordered.data(), count});
  }

  profile::Site site(const Place& place) {
    const Function& function = *place.entry->context->function;
    profile::FunctionId& id = place.entry->id;
    if (id == profile::kNone) {
      const std::string name = sources_.name(*place.entry->context);
      const auto at_start = sources_.frames(function, function.range.start);
      id = profile_.intern_function(function.module != nullptr ? function.module->path : "",
                                    at_start.empty() ? "" : at_start.back().file, name);
    }
    return builder_.site(id, place.pc - (function.module != nullptr ? function.module->bias : 0),
                         place.entry->has_lines ? sources_.frames(function, place.pc)
                                                : std::span<const profile::SourceFrame>());
  }

  const Settings& settings_;
  SourceMap& sources_;
  profile::Profile& profile_;
  profile::PartBuilder builder_;
  profile::CostPool pool_;
  std::deque<Entry> entries_;
  std::unordered_map<const Context*, Entry*> entries_by_context_;
  Entry* last_entry_ = nullptr;
  std::deque<SelfCost> costs_;
  std::deque<Call> calls_;
  std::deque<Jump> jumps_;
};

}  // namespace

Dumper::Dumper(Shared& shared)
    : shared_(shared), sources_(shared.process), path_(shared.settings.options.out_file.expand(getpid())) {
  report::secure_output(path_, "the profile");
}

void Dumper::zero(const Recorders& recorders) {
  DiscardingSink sink;
  for (const auto& [number, recorder] : recorders) recorder->harvest(sink);
}

void Dumper::start_over_after_fork() {
  path_.clear();
  has_written_ = false;
  last_files_.clear();
}

std::vector<std::string> Dumper::descriptions(const std::string& trigger) const {
  const Settings& settings = shared_.settings;
  std::vector<std::string> lines;
  if (settings.options.cache_sim) {
    for (const auto& [name, shape] :
         {std::pair{"I1", settings.i1}, {"D1", settings.d1}, {"LL", settings.ll}}) {
      lines.push_back(
          fmt::format("{} cache: {}{} B, {} B, {}", name, settings.call_graph ? "" : "        ", shape.size,
                      shape.line_size,
                      shape.ways == 1 ? "direct-mapped" : fmt::format("{}-way associative", shape.ways)));
    }
  }
  if (settings.call_graph) lines.push_back("Trigger: " + trigger);
  const profile::Ending ending{shared_.process.exit_status, shared_.process.fatal_signal};
  if (!ending.is_normal()) lines.push_back(ending.line());
  return lines;
}

void Dumper::dump(const Recorders& recorders, const std::string& trigger, bool is_last) {
  const Settings& settings = shared_.settings;
  if (!has_written_) {
    profile_ = {};
    profile_.creator = "mylna-" MYLNA_VERSION;
    for (const Event event : settings.events)
      profile_.events.push_back(describe(event, settings.options.collect_systime));
  }
  if (path_.empty()) path_ = settings.options.out_file.expand(getpid());
  for (const Function* function : shared_.code.take_new_functions())
    sources_.expect(*function, function->range.start);

  const auto finish = [&](PartSink& sink, int thread, const std::string& thread_name) {
    add(dumped_, sink.totals);
    profile::Part part = sink.finish();
    part.pid = getpid();
    part.number = part_;
    part.thread = thread;
    part.thread_name = thread_name;
    part.command = join(shared_.process.options.command, ' ');
    part.descriptions = descriptions(trigger);
    try {
      write(std::move(part), is_last);
    } catch (const Error& error) {
      shared_.process.log.print(fmt::format("mylna: {}", error.what()));
    }
  };
  if (settings.options.separate_threads) {
    for (const auto& [number, recorder] : recorders) {
      PartSink sink(settings, sources_, profile_);
      recorder->harvest(sink);
      if (!sink.empty() || recorder->thread() != nullptr) finish(sink, number, recorder->thread_name());
    }
  } else {
    PartSink sink(settings, sources_, profile_);
    for (const auto& [number, recorder] : recorders) recorder->harvest(sink);
    finish(sink, 0, "");
  }
  ++part_;
}

void Dumper::write(profile::Part part, bool is_last) {
  const options::CallgrindOptions& options = shared_.settings.options;
  if (!shared_.settings.call_graph) {
    profile_.parts.push_back(std::move(part));
    has_written_ = true;
    return report::write_output(path_, "the profile", profile::cachegrind_text(profile_));
  }
  std::string path = path_;
  // A device, such as /dev/null, takes all the dumps.
  const bool combined = options.combine_dumps || is_device(path);
  if (!combined && !is_last) path += fmt::format(".{}", part.number);
  if (!combined && part.thread != 0) path += fmt::format("-{:02}", part.thread);
  // After an exec that failed, the file holds the first part of the run.
  const bool appends = combined ? has_written_ : is_last && !last_files_.insert(path).second;
  const profile::CallgrindStyle style{options.compress_strings, options.compress_pos, options.dump_instr,
                                      options.dump_line || !options.dump_instr};
  report::write_output(path, "the profile", profile::callgrind_text(profile_, part, style, !appends),
                       appends);
  has_written_ = true;
}

}  // namespace mylna::callgrind
