// mylna-report, which is callgrind_annotate and ms_print as well.
#include <fmt/core.h>

#include <new>
#include <string>
#include <vector>

#include "base/error.h"
#include "viewer/flags.h"
#include "viewer/run.h"

int main(int argc, char** argv) {
  namespace viewer = mylna::viewer;
  const viewer::Personality personality = viewer::personality_of(argv[0]);
  try {
    viewer::run(viewer::parse_command_line(personality, std::vector<std::string>(argv + 1, argv + argc)));
    return 0;
  } catch (const mylna::Error& error) {
    fmt::print(stderr, "{}: {}\n", viewer::program_name(personality), error.what());
    return error.exit_status();
  } catch (const std::bad_alloc&) {
    fmt::print(stderr, "{}: out of memory\n", viewer::program_name(personality));
    return 1;
  }
}
