#include "viewer/html/chunks.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <new>

#include "base/error.h"

// In bundle.S.
extern "C" const char mylna_viewer_script[];
extern "C" const char mylna_viewer_style[];

namespace mylna::html {
namespace {

constexpr int kDeflateLevel = 4;  // higher levels take several times as long, for a tenth less

// The policy makes the browser itself refuse any request to the network.
constexpr std::string_view kPageStart = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>mylna</title>
<style>{}</style>
</head>
<body>
<noscript>This report needs JavaScript.</noscript>
<div id="app"></div>
<script>{}</script>
)";

const Bytef* zlib_bytes(std::string_view text) { return reinterpret_cast<const Bytef*>(text.data()); }

std::string deflated(std::string_view text) {
  uLongf size = compressBound(text.size());
  std::string packed(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(packed.data()), &size, zlib_bytes(text), text.size(),
                kDeflateLevel) != Z_OK) {
    throw std::bad_alloc();
  }
  return packed.substr(0, size);
}

void append_base64(std::string& out, std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::size_t length = std::min<std::size_t>(3, bytes.size() - at);
    std::uint32_t group = 0;
    for (std::size_t i = 0; i < length; ++i)
      group |= static_cast<unsigned char>(bytes[at + i]) << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i) out += i <= length ? kDigits[(group >> (18 - 6 * i)) % 64] : '=';
  }
}

void append_element(std::string& page, std::string_view id, std::string_view packed) {
  page += fmt::format(R"(<script type="application/octet-stream" id="{}">)", id);
  append_base64(page, packed);
  page += "</script>\n";
}

}  // namespace

ChunkId Chunks::add(const Json& json, Place place) {
  const std::string& text = json.text();
  const Fingerprint fingerprint{text.size(), std::hash<std::string>()(text),
                                crc32_z(0, zlib_bytes(text), text.size())};
  const auto [entry, is_new] = ids_.emplace(fingerprint, chunks_.size());
  if (is_new) chunks_.push_back({.packed = deflated(text)});
  if (place == Place::kEarly) chunks_[entry->second].place = place;
  return entry->second;
}

std::string Chunks::page(const Json& manifest) const {
  if (mylna_viewer_script[0] == '\0') {
    throw Error(
        "this build has no HTML page, since Node.js or npm was missing or failed. Install them, delete the "
        "build folder's web/, and build again");
  }
  std::string page =
      fmt::format(kPageStart, std::string_view(mylna_viewer_style), std::string_view(mylna_viewer_script));
  append_element(page, "manifest", deflated(manifest.text()));
  for (const Place place : {Place::kEarly, Place::kLate}) {
    for (ChunkId id = 0; id < chunks_.size(); ++id) {
      if (chunks_[id].place == place) append_element(page, fmt::format("chunk-{}", id), chunks_[id].packed);
    }
  }
  return page + "</body>\n</html>\n";
}

}  // namespace mylna::html
