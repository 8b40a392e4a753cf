#include <fmt/core.h>

#include <algorithm>

#include "profile/dhat_sites.h"
#include "viewer/heap_figures.h"
#include "viewer/text/reports.h"
#include "viewer/text/table.h"
#include "viewer/text/wording.h"

namespace mylna::viewer {
namespace {

using profile::DhatConcern;
using profile::DhatPoint;
using profile::DhatSite;

class DhatReport {
 public:
  DhatReport(const profile::DhatProfile& dhat, const Settings& settings)
      : dhat_(dhat), settings_(settings), total_(dhat.total()) {}

  std::string text() const {
    std::string text = header();
    for (const DhatConcern& concern : profile::dhat_concerns(dhat_)) text += concern_text(concern);
    return text + largest_sites();
  }

 private:
  static constexpr std::size_t kConcernRows = 10, kSiteRows = 20;

  std::string amount(profile::Cost bytes, profile::Cost blocks) const {
    return fmt::format("{} {} in {} {}", with_commas(bytes), printable(dhat_.bytes_word), with_commas(blocks),
                       printable(dhat_.blocks_word));
  }

  std::string header() const {
    const profile::HeapFigures& all = total_.figures;
    std::string text = fmt::format("Command:  {}\n{:<9} {}, over {} {}\n", printable(dhat_.command),
                                   dhat_.has_lifetimes ? "In all:" : printable(dhat_.verb) + ':',
                                   amount(all.total_bytes, all.total_blocks), with_commas(dhat_.end_time),
                                   printable(dhat_.time_unit));
    if (dhat_.has_lifetimes) {
      text += fmt::format("At peak:  {}, after {} {}\nAt exit:  {}\n",
                          amount(all.peak_bytes, total_.peak_blocks), with_commas(dhat_.peak_time),
                          printable(dhat_.time_unit), amount(all.unfreed_bytes, all.unfreed_blocks));
    }
    if (dhat_.has_accesses) {
      text += fmt::format("Accessed: {} read, {} written\n", counted(total_.read_bytes, "byte"),
                          with_commas(total_.written_bytes));
    }
    return dhat_.ending.is_normal() ? text : text + dhat_.ending.line() + '\n';
  }

  void add_site(Table& table, const Cells& cells, const DhatSite& site) const {
    const std::vector<profile::LabelId>& frames = site.sum.frames;
    const auto label = [&](std::size_t index) { return site_label(dhat_.labels[frames[index]], settings_); };
    const bool shows_callers = settings_.tree == Tree::kCaller || settings_.tree == Tree::kBoth;
    table.add_row(
        cells + Cells{label(site.own) + (site.caller && !shows_callers ? " < " + label(*site.caller) : "")});
    for (std::size_t index = site.own + 1; shows_callers && index < frames.size(); ++index)
      table.add_row(Cells(cells.size()) + Cells{"  < " + label(index)});
  }

  static std::string lifetime_text(const DhatPoint& sum) {
    return with_commas(static_cast<profile::Cost>(std::min(sum.mean_lifetime(), 0x1p62)));
  }
  static std::string mean_size_text(const DhatPoint& sum) {
    return with_commas(sum.figures.total_bytes / sum.figures.total_blocks);
  }

  // Titles and cells.
  std::vector<std::pair<std::string, std::string>> concern_cells(DhatConcern::Kind kind,
                                                                 const DhatSite& site) const {
    const DhatPoint& sum = site.sum;
    const std::string bytes = with_commas(sum.figures.total_bytes),
                      blocks = with_commas(sum.figures.total_blocks);
    const auto share = [](profile::Cost part, profile::Cost whole) {
      return percent_text(ratio(part, whole));
    };
    if (kind == DhatConcern::Kind::kShortLived) {
      return {{"blocks", blocks},
              {"% of all", share(sum.figures.total_blocks, total_.figures.total_blocks)},
              {"mean size", mean_size_text(sum)},
              {"mean lifetime", lifetime_text(sum)}};
    }
    if (kind == DhatConcern::Kind::kNeverRead) {
      return {{"bytes", bytes},
              {"% of all", share(sum.figures.total_bytes, total_.figures.total_bytes)},
              {"blocks", blocks},
              {"bytes written", with_commas(sum.written_bytes)}};
    }
    return {{"untouched bytes", with_commas(site.untouched_bytes)},
            {"% of theirs", share(site.untouched_bytes, sum.figures.total_bytes)},
            {"blocks", blocks},
            {"mean size", mean_size_text(sum)},
            {"untouched offsets", profile::untouched_offsets(sum)}};
  }

  std::string concern_text(const DhatConcern& concern) const {
    const std::string title = heading(std::string(concern.title));
    if (concern.sites.empty()) return title + "None that makes up 1% of the heap.\n";
    Table table;
    for (const auto& cell : concern_cells(concern.kind, concern.sites.front()))
      table.add_number_column(cell.first);
    table.add_text_column("site");
    const std::size_t rows = std::min(concern.sites.size(), settings_.top.value_or(kConcernRows));
    for (const DhatSite& site : std::span(concern.sites).first(rows)) {
      Cells cells;
      for (const auto& cell : concern_cells(concern.kind, site)) cells.push_back(cell.second);
      add_site(table, cells, site);
    }
    if (rows < concern.sites.size())
      table.add_line("(" + counted(std::ssize(concern.sites) - rows, "other site") + ")");
    return title + printable(concern.meaning) + '\n' + table.text();
  }

  Cells site_cells(const DhatPoint& sum) const {
    const std::vector<const HeapFigure*> shown = shown_figures(settings_);
    Cells cells;
    for (const HeapFigure& figure : kHeapFigures) {
      const bool is_wanted =
          (dhat_.has_lifetimes || figure.is_total()) && std::ranges::count(shown, &figure) != 0;
      cells.push_back(is_wanted ? with_commas(sum.figures.*figure.member) : "");
    }
    const bool has_more = settings_.show.empty();
    const auto per_byte = [&](profile::Cost bytes) {
      return has_more && dhat_.has_accesses ? fmt::format("{:.2f}", ratio(bytes, sum.figures.total_bytes))
                                            : "";
    };
    return cells + Cells{has_more && dhat_.has_lifetimes ? lifetime_text(sum) : "", per_byte(sum.read_bytes),
                         per_byte(sum.written_bytes)};
  }

  std::string largest_sites() const {
    std::vector<DhatSite> sites = profile::dhat_sites(dhat_);
    if (sites.empty()) return "\nNothing was recorded.\n";
    auto main = &profile::HeapFigures::total_bytes;
    if (!settings_.sort.empty() || !settings_.show.empty()) {
      const std::vector<const HeapFigure*> order = sort_figures(settings_);
      for (auto figure = order.rbegin(); figure != order.rend(); ++figure) {
        main = (*figure)->member;
        std::ranges::stable_sort(sites, std::greater(),
                                 [&](const DhatSite& site) { return site.sum.figures.*main; });
      }
    }
    Table table;
    for (const std::string& title :
         Cells{"at peak", printable(dhat_.bytes_word), printable(dhat_.blocks_word), "short-lived",
               "unfreed bytes", "unfreed blocks", "mean lifetime", "reads/byte", "writes/byte"}) {
      table.add_number_column(title);
    }
    table.add_text_column("site");
    const std::size_t limit = settings_.top.value_or(settings_.threshold ? SIZE_MAX : kSiteRows);
    const double threshold = settings_.threshold.value_or(100);
    std::size_t rows = 0;
    for (profile::Cost covered = 0; rows < std::min(limit, sites.size()); ++rows) {
      if (threshold < 100 && 100 * ratio(covered, total_.figures.*main) >= threshold) break;
      add_site(table, site_cells(sites[rows].sum), sites[rows]);
      covered = profile::saturating_sum(covered, sites[rows].sum.figures.*main);
    }
    DhatPoint rest;
    for (const DhatSite& site : std::span(sites).subspan(rows)) rest += site.sum;
    if (rows < sites.size())
      table.add_row(site_cells(rest) + Cells{"(" + counted(std::ssize(sites) - rows, "other site") + ")"});
    return heading("Sites") + table.text();
  }

  const profile::DhatProfile& dhat_;
  const Settings& settings_;
  const DhatPoint total_;
};

}  // namespace

std::string dhat_report(const profile::DhatProfile& dhat, const Settings& settings) {
  return DhatReport(dhat, settings).text();
}

}  // namespace mylna::viewer
