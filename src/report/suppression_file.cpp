#include "report/suppression_file.h"

#include <sys/stat.h>

#include "base/text.h"

namespace mylna::report {

SuppressionFile::SuppressionFile(const std::string& path, std::string_view tool) {
  std::string text;
  if (struct stat status{}; stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
    text = read_text_file(path, "suppressions file", findings::kMaxSuppressionFileSize);
  }
  for (const Suppression& entry : findings::parse_suppressions(text, path, tool))
    bodies_.insert(entry.body());
  sink_.open_file(path, Sink::Mode::kAppend, "suppressions");
  if (!text.empty() && !text.ends_with('\n')) sink_.write("\n");
}

bool SuppressionFile::add(const Suppression& entry) {
  return !bodies_.insert(entry.body()).second || sink_.write(entry.text());
}

}  // namespace mylna::report
