#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "profile/ending.h"
#include "profile/heap_sites.h"
#include "viewer/heap_figures.h"
#include "viewer/text/reports.h"
#include "viewer/text/table.h"
#include "viewer/text/wording.h"

namespace mylna::viewer {
namespace {

using profile::Cost;
using profile::HeapFigures;
using profile::HeapProfile;
using profile::HeapSite;

constexpr std::size_t kDefaultSiteRows = 20;

std::string moment_text(const HeapProfile& heap, Cost time) {
  const std::string_view unit = heap.time_unit == "i"   ? "instructions"
                                : heap.time_unit == "B" ? "bytes allocated and freed"
                                                        : std::string_view(heap.time_unit);
  return fmt::format("{} {}", with_commas(time), printable(unit));
}

// A column shows the most that the heap held in its stretch of time.
std::string heap_graph(const HeapProfile& heap, const Settings& settings) {
  const std::size_t width = settings.graph_width;
  const std::size_t height = settings.graph_height;
  Cost end = 0;
  for (const profile::HeapSnapshot& snapshot : heap.snapshots) end = std::max(end, snapshot.time);
  const auto column_of = [&](Cost time) {
    return std::min(static_cast<std::size_t>(ratio(time, end) * static_cast<double>(width)), width - 1);
  };
  std::vector<Cost> columns(width);
  for (std::size_t i = 0; i < heap.snapshots.size(); ++i) {
    const std::size_t first = column_of(heap.snapshots[i].time);
    const std::size_t next = i + 1 < heap.snapshots.size() ? column_of(heap.snapshots[i + 1].time) : first;
    for (std::size_t x = first; x < std::max(next, first + 1); ++x)
      columns[x] = std::max(columns[x], heap.snapshots[i].total_bytes());
  }

  const Cost peak = heap.peak()->total_bytes();
  const std::size_t peak_column = column_of(heap.peak()->time);
  std::string text;
  for (std::size_t row = height; row > 0; --row) {
    const bool labelled = row == height || row == height / 2;
    std::string line =
        fmt::format("{:>9} |", labelled ? size_text(static_cast<double>(peak) * static_cast<double>(row) /
                                                    static_cast<double>(height))
                                        : "");
    for (std::size_t x = 0; x < width; ++x) {
      const double fill =
          ratio(columns[x], peak) * static_cast<double>(height) - static_cast<double>(row - 1);
      line += fill <= 0 ? ' ' : x == peak_column ? '#' : fill < 0.5 ? '.' : ':';
    }
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text + fmt::format("{:>9} +{}\n{:>11}{:>{}}\n", 0, std::string(width, '-'), 0,
                            " " + moment_text(heap, end), width);
}

Cells figure_cells(const HeapFigures& figures, Cost heap_peak, bool has_all, const Settings& settings) {
  const std::vector<const HeapFigure*> shown = shown_figures(settings);
  Cells cells;
  for (const HeapFigure& figure : kHeapFigures) {
    const bool wanted = (has_all || figure.is_peak()) && std::ranges::count(shown, &figure) != 0;
    const Cost amount = figures.*figure.member;
    cells.push_back(wanted ? with_commas(amount) : "");
    if (figure.is_peak())
      cells.push_back(wanted && amount != 0 ? percent_text(ratio(amount, heap_peak)) : "");
  }
  return cells;
}

// The largest in each column get a row, so that a site which only churns is listed too.
std::vector<bool> sites_to_list(const std::vector<HeapSite>& sites, std::size_t limit) {
  std::vector<std::multimap<Cost, std::size_t, std::greater<>>> rankings;
  for (const auto column : {&HeapFigures::peak_bytes, &HeapFigures::total_bytes, &HeapFigures::total_blocks,
                            &HeapFigures::short_lived_blocks, &HeapFigures::unfreed_bytes}) {
    auto& ranking = rankings.emplace_back();
    for (std::size_t i = 0; i < sites.size(); ++i) {
      if (sites[i].figures.*column > 0) ranking.emplace(sites[i].figures.*column, i);
    }
  }
  std::vector<bool> listed(sites.size());
  for (std::size_t round = 0; round < sites.size(); ++round) {
    for (auto& ranking : rankings) {
      if (ranking.empty() || limit == 0) continue;
      const std::size_t site = ranking.extract(ranking.begin()).mapped();
      if (!listed[site]) --limit;
      listed[site] = true;
    }
  }
  return listed;
}

std::string sites_text(const HeapProfile& heap, std::vector<HeapSite> sites, const Settings& settings) {
  const std::vector<const HeapFigure*> order = sort_figures(settings);
  for (auto figure = order.rbegin(); figure != order.rend(); ++figure) {
    std::ranges::stable_sort(sites, std::greater(),
                             [&](const HeapSite& site) { return site.figures.*(*figure)->member; });
  }
  HeapFigures all;
  for (const HeapSite& site : sites) all += site.figures;
  const auto cells = [&](const HeapFigures& figures) {
    return figure_cells(figures, all.peak_bytes, !heap.stacks.empty(), settings);
  };
  const std::size_t limit = settings.top.value_or(settings.threshold ? SIZE_MAX : kDefaultSiteRows);
  const std::vector<bool> listed = sites_to_list(sites, limit);
  const auto main = order.front()->member;

  Table table;
  for (const char* title : {"bytes at peak", "%", "bytes in all", "blocks in all", "short-lived",
                            "bytes never freed", "blocks never freed"}) {
    table.add_number_column(title);
  }
  table.add_text_column("site");
  HeapFigures rest;
  Cost rest_count = 0;
  Cost covered = 0;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    const HeapSite& site = sites[i];
    const double threshold = settings.threshold.value_or(100);
    if (!(settings.sort.empty() ? listed[i] : i < limit) ||
        (threshold < 100 && 100 * ratio(covered, all.*main) >= threshold)) {
      rest += site.figures;
      ++rest_count;
      continue;
    }
    covered = profile::saturating_sum(covered, site.figures.*main);
    table.add_row(cells(site.figures) + Cells{site_label(heap.labels[site.label], settings)});
    if (settings.tree != Tree::kCaller && settings.tree != Tree::kBoth) continue;
    for (const profile::LabelId caller : site.callers)
      table.add_row(Cells(7) + Cells{"  < " + site_label(heap.labels[caller], settings)});
  }
  if (rest_count > 0) table.add_row(cells(rest) + Cells{"(" + counted(rest_count, "other site") + ")"});
  return heading("Call sites") + table.text();
}

}  // namespace

std::string heap_report(const NamedHeap& named, const Settings& settings) {
  const HeapProfile& heap = named.heap;
  const profile::HeapSnapshot& peak = *heap.peak();
  std::string text =
      fmt::format("Command: {}\nPeak:    {} bytes ({}): {} in blocks, {} of overhead{}; after {}\n",
                  printable(heap.command), with_commas(peak.total_bytes()),
                  size_text(static_cast<double>(peak.total_bytes())), with_commas(peak.heap_bytes),
                  with_commas(peak.extra_bytes),
                  peak.stack_bytes == 0 ? "" : ", " + with_commas(peak.stack_bytes) + " of stacks",
                  moment_text(heap, peak.time));
  if (!heap.stacks.empty()) {
    HeapFigures all;
    for (const profile::HeapStack& stack : heap.stacks) all += stack.figures;
    text += fmt::format("In all:  {} in {}, {} of them short-lived; never freed: {} in {}\n",
                        counted(all.total_bytes, "byte"), counted(all.total_blocks, "block"),
                        with_commas(all.short_lived_blocks), counted(all.unfreed_bytes, "byte"),
                        counted(all.unfreed_blocks, "block"));
  }
  if (const profile::Ending ending = profile::ending_of(heap); !ending.is_normal())
    text += ending.line() + '\n';
  text += heading("The heap over time") + heap_graph(heap, settings);

  const std::vector<HeapSite> sites = profile::heap_sites(heap);
  if (sites.empty()) return text + "\nNo snapshot says where blocks were allocated.\n";
  text += sites_text(heap, sites, settings);
  if (!heap.stacks.empty()) return text;
  if (heap.detailed_peak() != &peak) {
    text += fmt::format("(The peak has no tree; these are the sites after {}.)\n",
                        moment_text(heap, heap.detailed_peak()->time));
  }
  return text +
         "(Valgrind's files lack the bytes and blocks in all, short-lived and never freed; mylna "
         "--tool=massif records them.)\n";
}

}  // namespace mylna::viewer
