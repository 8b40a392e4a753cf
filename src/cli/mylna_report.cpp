// mylna-report, which is callgrind_annotate, ms_print and Cachegrind's scripts as well.

#include "cli/run_main.h"
#include "viewer/flags.h"
#include "viewer/run.h"

int main(int argc, char** argv) {
  namespace viewer = mylna::viewer;
  const viewer::Personality personality = viewer::personality_of(argc > 0 ? argv[0] : "");
  return mylna::run_main(viewer::program_name(personality), [&] {
    viewer::run(viewer::parse_command_line(personality, mylna::arguments_of(argc, argv)));
    return 0;
  });
}
