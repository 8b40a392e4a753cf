#include <algorithm>

#include "base/text.h"
#include "profile/dhat_sites.h"
#include "viewer/html/frames.h"
#include "viewer/html/sections.h"

namespace mylna::html {
namespace {

void add_dhat_figures(Json& json, const profile::DhatPoint& sum) {
  const profile::HeapFigures& figures = sum.figures;
  json.field("bytes", figures.total_bytes).field("blocks", figures.total_blocks);
  json.field("peak", figures.peak_bytes).field("unfreed", figures.unfreed_bytes);
  json.field("lifetime", static_cast<profile::Cost>(std::min(sum.mean_lifetime(), 0x1p62)));
  json.field("read", sum.read_bytes).field("written", sum.written_bytes);
}

Json dhat_site_rows(const profile::DhatProfile& dhat, std::span<const profile::DhatSite> sites,
                    FrameTable& frames) {
  constexpr std::size_t kMostSites = 5000;
  Json json;
  json.begin_array();
  for (const profile::DhatSite& site : sites.first(std::min(sites.size(), kMostSites))) {
    add_dhat_figures(json.begin_object(), site.sum);
    json.field("untouched", site.untouched_bytes).field("stacks", site.stack_count).field("own", site.own);
    if (site.caller) json.field("caller", *site.caller);
    json.key("frames").begin_array();
    for (const profile::LabelId label : site.sum.frames) json.value(frames.intern_label(dhat.labels[label]));
    json.end_array().key("accesses").begin_array();
    for (const profile::AccessRun& run : site.sum.accesses) json.tuple(run.length, run.count);
    json.end_array().end_object();
  }
  return json.end_array();
}

}  // namespace

ChunkId dhat_section(const profile::DhatProfile& dhat, std::string_view file, Chunks& chunks,
                     Sources& sources) {
  FrameTable frames(sources);
  Json json;
  json.begin_object().field("verb", dhat.verb).field("timeUnit", dhat.time_unit);
  json.field("bytesWord", dhat.bytes_word).field("blocksWord", dhat.blocks_word);
  json.field("hasLifetimes", dhat.has_lifetimes).field("hasAccesses", dhat.has_accesses);
  json.key("facts").begin_array().tuple("Command", dhat.command).tuple("File", file).tuple("Mode", dhat.mode);
  json.tuple("Duration", with_commas(dhat.end_time) + ' ' + dhat.time_unit);
  if (!dhat.ending.is_normal()) json.tuple("Program ended", dhat.ending.cause());
  add_dhat_figures(json.end_array().key("total").begin_object(), dhat.total());
  json.end_object().key("lists").begin_array();
  const auto add_list = [&](std::string_view key, std::string_view title, std::string_view meaning,
                            const std::vector<profile::DhatSite>& sites) {
    json.begin_object().field("key", key).field("title", title).field("meaning", meaning);
    json.field("siteCount", sites.size()).field("sites", dhat_site_rows(dhat, sites, frames)).end_object();
  };
  for (const profile::DhatConcern& concern : profile::dhat_concerns(dhat))
    add_list(concern.key, concern.title, concern.meaning, concern.sites);
  add_list("all", "All sites", "", profile::dhat_sites(dhat));
  return chunks.add(json.end_array().field("frames", frames.rows()).end_object(), Chunks::Place::kEarly);
}

}  // namespace mylna::html
