#pragma once

// After two seconds, a line on the terminal counts the time until there is something to show.
namespace mylna::viewer {

void start_working_notice();
// Takes the line back, for good. It must precede any output.
void end_working_notice();

}  // namespace mylna::viewer
