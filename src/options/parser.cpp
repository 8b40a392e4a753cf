#include "options/parser.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "base/error.h"
#include "base/text.h"
#include "options/flag_parser.h"
#include "options/sources.h"
#include "options/table.h"

namespace mylna::options {
namespace {

// An argument in pieces: --TOOL:NAME=VALUE.
struct Pieces {
  std::string_view tool;
  std::string flag;  // --NAME=VALUE

  explicit Pieces(std::string_view text) : flag(text) {
    if (const std::size_t colon = name().find(':'); text.starts_with("--") && colon != std::string::npos) {
      tool = text.substr(2, colon - 2);
      flag.erase(2, colon - 1);
    }
  }
  std::string_view name() const { return std::string_view(flag).substr(0, flag.find('=')); }
  bool is(std::string_view other) const { return equal_ignoring_case(name(), other); }
  bool is_for(std::string_view chosen) const { return tool.empty() || equal_ignoring_case(tool, chosen); }
};

// The flags of the tool that `options` names when it is made.
class Parser {
 public:
  Parser(Options& options, const Environment& environment)
      : options_(options), flags_(groups_for(options), environment) {}

  void apply(const Argument& argument) {
    try {
      apply_text(argument.text);
    } catch (const Error& error) {
      if (argument.origin.empty()) throw;
      throw Error(fmt::format("{}: {}", argument.origin, error.what()));
    }
  }

  bool given(std::string_view name) const { return std::count(given_.begin(), given_.end(), name) != 0; }

  // Whether it is one of the flags, and must not change while the program runs.
  bool is_fixed(const Pieces& pieces) const {
    const Flag* flag = flags_.find(pieces.flag);
    if (flag == nullptr) return false;
    return std::ranges::none_of(all_sections(), [&](const Section& section) {
      return section.is_for(options_.tool) && std::ranges::any_of(section.rows, [&](const Row& row) {
               return row.dynamic && row.form == flag->form;
             });
    });
  }

 private:
  static std::vector<FlagGroup> groups_for(Options& options) {
    std::vector<FlagGroup> groups;
    for (const Section& section : all_sections()) {
      if (section.is_for(options.tool)) groups.push_back(group_of(section.title, section.rows, &options));
    }
    return groups;
  }

  void apply_text(std::string_view text) {
    if (!text.starts_with('-')) throw Error(fmt::format("'{}' is not an option", text));
    const Pieces pieces(text);
    if (!pieces.is_for(options_.tool)) return;
    if (flags_.find(pieces.flag) == nullptr) refuse_if_another_tools(pieces);
    given_.push_back(flags_.apply(pieces.flag).name());
  }

  void refuse_if_another_tools(const Pieces& pieces) const {
    for (const Section& section : all_sections()) {
      if (FlagParser({group_of(section.title, section.rows)}).find(pieces.flag) == nullptr) continue;
      throw Error(fmt::format("Unknown option: {} (it belongs to --tool={}, and the tool is {})",
                              pieces.name(), split(section.tools, '|').front(), options_.tool));
    }
  }

  const Options& options_;
  const FlagParser flags_;
  std::vector<std::string_view> given_;
};

std::string working_directory() {
  char path[PATH_MAX];
  return getcwd(path, sizeof path) != nullptr ? path : "";
}

// The tool decides what the other options mean, wherever it stands among them.
void choose_tool(Options& options, const std::vector<Argument>& arguments, const Environment& environment) {
  const Argument* last = nullptr;
  for (const Argument& argument : arguments) {
    const Pieces pieces(argument.text);
    if (!pieces.tool.empty()) continue;
    if (pieces.is("--tool")) last = &argument;
    if (pieces.is("--pid")) options.tool = "sample";
  }
  if (last != nullptr) Parser(options, environment).apply(*last);
  if (options.tool == "cachegrind") options.callgrind.out_file = FilePattern("cachegrind.out.%p");
  apply_tool_defaults(options);
}

void add_implied(const Parser& parser, Options& options, const Environment& environment) {
  MemcheckOptions& memcheck = options.memcheck;
  const bool lists_leaks = options.xml || memcheck.xtree_leak || !options.json_file.empty() ||
                           !options.sarif_file.empty() || !options.write_suppressions.empty();
  if (lists_leaks && memcheck.leak_check == LeakCheck::kSummary) memcheck.leak_check = LeakCheck::kFull;
  const bool explains = options.tool == "memcheck" && !options.called_as_valgrind;
  if (!parser.given("--track-origins")) memcheck.track_origins = explains && memcheck.undef_value_errors;
  if (!parser.given("--read-var-info")) options.read_var_info = explains;
  // Protocol 4 has no errors about descriptors.
  if (options.track_fds != TrackFds::kNo && !parser.given("--xml-protocol")) options.xml_protocol = 6;
  options.follows_own_exec = options.strict && !parser.given("--trace-children");
  if (options.gdb && options.vgdb == Vgdb::kNo) options.vgdb = Vgdb::kYes;
  if (options.gdb && !parser.given("--vgdb-error")) options.vgdb_error = 1;
  if (options.verbosity > 1 && options.show_error_list == ErrorList::kNo &&
      !parser.given("--show-error-list")) {
    options.show_error_list = ErrorList::kYes;
  }
  const bool plain = !environment.get("NO_COLOR").value_or("").empty() || environment.get("TERM") == "dumb";
  if (plain && options.color == When::kAuto) options.color = When::kNo;
  if (options.progress == When::kAuto && (options.verbosity == 0 || environment.get("TERM") == "dumb"))
    options.progress = When::kNo;
}

void check_combination(const Options& options) {
  const auto require = [](bool condition, const char* message) {
    if (!condition) throw Error(message);
  };
  require(
      options.xtree_memory == XtreeMemory::kNone || options.tool == "memcheck" || options.tool == "massif",
      "--xtree-memory needs --tool=memcheck or --tool=massif");
  require(!options.command.empty() || options.sample.pid != 0, "no program specified (see --help)");
  require(options.command.empty() || options.sample.pid == 0, "give --pid or a program, not both");
  require(
      options.tool != "sample" || (!options.xml && options.json_file.empty() && options.sarif_file.empty()),
      "Bad option: the sampler finds no errors, so it has none for --xml, --json-file or --sarif-file");
  require(!options.xml || options.xml_destination.kind != Destination::Kind::kNone,
          "Bad option: --xml=yes needs --xml-file, --xml-fd or --xml-socket");
  require(!options.xml || options.gen_suppressions != GenSuppressions::kAsk,
          "Bad option: --gen-suppressions=yes cannot ask with --xml=yes; use --gen-suppressions=all");
  require(!options.exit_on_first_error || options.error_exitcode != 0,
          "Bad option: --exit-on-first-error=yes needs an --error-exitcode other than 0");
  require(options.memcheck.undef_value_errors || !options.memcheck.track_origins,
          "Bad option: --track-origins=yes has no effect with --undef-value-errors=no");
  require(!options.massif.pages_as_heap || !options.massif.stacks,
          "Bad option: --pages-as-heap=yes cannot be used with --stacks=yes");
}

std::vector<FilePattern*> output_files(Options& options) {
  return {&options.log.file,
          &options.xml_destination.file,
          &options.json_file,
          &options.sarif_file,
          &options.write_suppressions,
          &options.xtree_memory_file,
          &options.memcheck.xtree_leak_file,
          &options.callgrind.out_file,
          &options.massif.out_file,
          &options.sample.out_file,
          &options.tool_file};
}

bool is_same_regular_file(const std::string& first, const std::string& second) {
  struct stat a {};
  struct stat b {};
  return stat(first.c_str(), &a) == 0 && S_ISREG(a.st_mode) && stat(second.c_str(), &b) == 0 &&
         a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

void refuse_to_overwrite_inputs(Options& options) {
  const bool program_is_path = !options.command.empty() && options.command[0].find('/') != std::string::npos;
  for (const FilePattern* file : output_files(options)) {
    if (file->empty() || file->names_process()) continue;
    const std::string path = file->expand(0);  // no process has this id, so none loses a %n
    if (program_is_path && is_same_regular_file(path, options.command[0]))
      throw Error(fmt::format("{} is the program, and will not be overwritten", path));
    if (file == &options.write_suppressions) continue;  // which only adds to its file
    for (const std::string& suppressions : options.suppression_files) {
      if (is_same_regular_file(path, suppressions))
        throw Error(fmt::format("{} holds suppressions, and will not be overwritten", path));
    }
  }
}

// A traced child may start elsewhere, yet shares the suppressions and the unnumbered files of its parent.
void anchor_files(Options& options, const std::string& directory) {
  for (FilePattern* file : output_files(options))
    file->anchor(file->names_process() ? directory : options.first_directory);
  if (!options.traced_child || options.first_directory.empty()) return;
  for (std::string& path : options.suppression_files) {
    if (path[0] != '/') path.insert(0, options.first_directory + "/");
  }
}

bool matches_any(const std::vector<std::string>& patterns, std::string_view text) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [text](const std::string& pattern) { return wildcard_match(pattern, text); });
}

void place_translation_cache(Options& options, const Environment& environment, const std::string& directory) {
  std::string& folder = options.translation_cache_dir;
  const std::string_view caches = environment.get("XDG_CACHE_HOME").value_or("");
  const std::string_view home = environment.get("HOME").value_or("");
  if (!folder.empty()) {
    if (!folder.starts_with('/'))
      folder = (options.traced_child ? options.first_directory : directory) + "/" + folder;
  } else if (caches.starts_with('/')) {
    folder = fmt::format("{}/mylna", caches);
  } else if (home.starts_with('/')) {
    folder = fmt::format("{}/.cache/mylna", home);
  }
}

}  // namespace

Options parse(const std::vector<std::string>& arguments, const Environment& environment,
              std::string_view program) {
  const auto end = std::find_if(arguments.begin(), arguments.end(), [](const std::string& text) {
    return !text.starts_with('-') || text == "--";
  });
  const bool command_line_only = std::any_of(arguments.begin(), end, [](const std::string& text) {
    return equal_ignoring_case(text, "--command-line-only=yes");
  });
  const std::string directory = working_directory();
  std::vector<Argument> all;
  if (!command_line_only) all = standing_arguments(environment, directory);
  std::for_each(arguments.begin(), end, [&](const std::string& text) { all.push_back({text, ""}); });

  Options options;
  options.called_as_valgrind = program.substr(program.rfind('/') + 1).starts_with("valgrind");
  options.command.assign(end != arguments.end() && *end == "--" ? end + 1 : end, arguments.end());
  choose_tool(options, all, environment);
  Parser parser(options, environment);
  for (const Argument& argument : all) {
    if (!Pieces(argument.text).is("--tool")) parser.apply(argument);
    options.arguments.push_back(argument.text);
  }
  if (options.action != Action::kRun) return options;
  add_implied(parser, options, environment);
  check_combination(options);
  if (!options.traced_child) {
    refuse_to_overwrite_inputs(options);
    options.first_pid = getpid();
    options.first_directory = directory;
  }
  anchor_files(options, directory);
  place_translation_cache(options, environment, directory);
  return options;
}

void change(Options& options, std::string_view argument) {
  const Environment none;
  Parser parser(options, none);
  const Pieces pieces(argument);
  if (pieces.is_for(options.tool) && parser.is_fixed(pieces)) {
    throw Error(fmt::format("{} cannot change while the program runs", pieces.name()));
  }
  parser.apply({std::string(argument), ""});
  options.arguments.emplace_back(argument);
}

std::vector<std::string> output_prefixes(Options& options) {
  std::vector<std::string> prefixes;
  for (const FilePattern* file : output_files(options)) {
    if (!file->empty()) prefixes.push_back(file->fixed_start());
  }
  return prefixes;
}

void adapt_to_program(Options& options, std::string_view executable, bool is_script) {
  const std::string_view name = executable.substr(executable.rfind('/') + 1);
  options.is_wrapper = options.follows_own_exec && (is_script || options.traced_child) &&
                       matches_any({"sh", "ash", "bash", "dash", "ksh", "mksh", "zsh"}, name);
  // Shells leak, and a subshell that failed over that would send the script another way.
  if (options.is_wrapper) options.memcheck.leak_check = LeakCheck::kNo;
}

bool may_follow_exec(const Options& options) {
  return options.trace_children || (options.follows_own_exec && options.first_pid == getpid());
}

bool follows_exec(const Options& options, std::string_view path, const std::vector<std::string>& argv) {
  if (!may_follow_exec(options) || matches_any(options.trace_children_skip, path)) return false;
  return argv.empty() || std::none_of(argv.begin() + 1, argv.end(), [&](const std::string& argument) {
           return matches_any(options.trace_children_skip_by_arg, argument);
         });
}

std::vector<std::string> child_arguments(const Options& options) {
  std::vector<std::string> arguments = options.arguments;
  if (options.called_as_valgrind && options.tool == "memcheck") {
    // The child does not know the name.
    if (!options.memcheck.track_origins) arguments.emplace_back("--track-origins=no");
    if (!options.read_var_info) arguments.emplace_back("--read-var-info=no");
  }
  if (!options.traced_child) {
    arguments.emplace_back("--command-line-only=yes");
    arguments.push_back(fmt::format("--traced-child={}:{}", options.first_pid, options.first_directory));
  }
  return arguments;
}

}  // namespace mylna::options
