#include "report/json_file.h"

#include <vector>

namespace mylna::report {

// A document of the new findings alone is written over the end of the old one, from its list on.
void JsonFile::catch_up() {
  if (file_.is_stream()) return;
  if (end_of_list_ == 0 || file_.is_detached()) end_of_list_ = findings_seen_ = 0;
  std::vector<const Finding*> added;
  for (; findings_seen_ < run_.findings.size(); ++findings_seen_) {
    const Finding& finding = run_.findings[findings_seen_];
    if (Run::is_own(finding)) added.push_back(&finding);
  }
  std::string text = format_.write(run_, added, false);
  const std::size_t list = text.find(format_.list_start) + format_.list_start.size();
  std::size_t end = added.empty() ? list : text.find(format_.list_end, list);
  if (end_of_list_ != 0) {
    text.replace(0, list, added.empty() ? "" : ",");
    end = added.empty() ? 0 : end - list + 1;
  }
  file_.write_from(end_of_list_, text);
  if (!added.empty()) end_of_list_ += end;
}

void JsonFile::write_finished() {
  end_of_list_ = 0;
  file_.write_from(0, format_.write(run_, run_.own_findings(), true));
}

}  // namespace mylna::report
