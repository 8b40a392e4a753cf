#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "report/json_formats.h"
#include "viewer/export/exports.h"
#include "viewer/findings/merged_report.h"

namespace mylna::viewer {

std::string sarif_export(const Inputs& inputs) {
  if (inputs.reports.empty()) throw Error("--sarif takes the files of --json-file or --xml-file");
  const auto any = [&](bool findings::Document::*flag) {
    return std::ranges::any_of(inputs.reports, [flag](const findings::Document& each) { return each.*flag; });
  };
  const findings::MergedReport merged = findings::merge_reports(inputs.reports);
  std::vector<const findings::Finding*> shown;
  for (const findings::Finding& finding : merged.findings) shown.push_back(&finding);
  options::Options options;
  std::error_code unknown;
  options.first_directory = std::filesystem::current_path(unknown);
  const report::Run run{.options = options, .past_limit = any(&findings::Document::reached_error_limit)};
  return report::kSarifFormat.write(run, shown, !any(&findings::Document::breaks_off));
}

}  // namespace mylna::viewer
