#include "viewer/heap_figures.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace mylna::viewer {
namespace {

std::vector<std::string> sort_names(const Settings& settings) {
  std::vector<std::string> names;
  for (const SortKey& key : settings.sort) names.push_back(key.event);
  return names;
}

std::vector<const HeapFigure*> figures_named(const std::vector<std::string>& names) {
  std::vector<const HeapFigure*> figures;
  for (const std::string& name : names) {
    for (const HeapFigure& figure : kHeapFigures) {
      if (equal_ignoring_case(name, figure.name)) figures.push_back(&figure);
    }
  }
  return figures;
}

std::vector<std::string> names_in(const Inputs& inputs) {
  std::vector<std::string> names;
  for (const auto* profile : {&inputs.counts, &inputs.samples}) {
    if (!*profile) continue;
    for (const profile::Event& event : (*profile)->events) names.push_back(event.name);
  }
  const bool has_all = std::ranges::any_of(inputs.heaps, [](const NamedHeap& named) {
    return !named.heap.stacks.empty() || named.heap.peak()->heap_bytes == 0;
  });
  for (const HeapFigure& figure : kHeapFigures) {
    const bool is_in_dhat = std::ranges::any_of(inputs.dhats, [&](const NamedDhat& named) {
      return named.profile.has_lifetimes || figure.is_total();
    });
    if (has_all || is_in_dhat || (figure.is_peak() && !inputs.heaps.empty())) names.emplace_back(figure.name);
  }
  return names;
}

}  // namespace

std::vector<const HeapFigure*> shown_figures(const Settings& settings) {
  std::vector<const HeapFigure*> figures = figures_named(settings.show);
  if (!figures.empty()) return figures;
  for (const HeapFigure& figure : kHeapFigures) figures.push_back(&figure);
  return figures;
}

std::vector<const HeapFigure*> sort_figures(const Settings& settings) {
  std::vector<const HeapFigure*> figures = figures_named(sort_names(settings));
  if (figures.empty()) figures = figures_named(settings.show);
  if (figures.empty()) figures = {kHeapFigures.data()};
  return figures;
}

void check_event_names(const Inputs& inputs, const Settings& settings) {
  const std::vector<std::string> known = names_in(inputs);
  for (const auto& [option, names] : {std::pair{"--sort", sort_names(settings)}, {"--show", settings.show}}) {
    for (const std::string& name : names) {
      if (known.empty())
        throw Error(fmt::format("{} is for profiles, and not for reports of errors", option));
      if (std::ranges::any_of(known,
                              [&](const std::string& each) { return equal_ignoring_case(name, each); }))
        continue;
      throw Error(fmt::format("{}: {} has no event '{}'; it has: {}", option,
                              settings.diff ? "one of the profiles" : "the profile", name,
                              printable(join(known, ' '))));
    }
  }
}

}  // namespace mylna::viewer
