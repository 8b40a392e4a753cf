#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "report/report.h"

namespace mylna::report {

// Errors with equal keys are one error, met again.
struct ContextKey {
  static constexpr std::size_t kDepth = 4;

  std::size_t kind = 0;
  std::uint64_t detail = 0;
  std::array<Address, kDepth> pcs{};

  // `number` and `text` tell errors of one kind apart: an access's size, a parameter's name.
  ContextKey(findings::Kind of_error, std::uint64_t number, std::span<const Address> innermost_pcs,
             std::string_view text = {})
      : kind(hash(text) * 31 + static_cast<std::size_t>(of_error)), detail(number) {
    std::copy_n(innermost_pcs.begin(), std::min(innermost_pcs.size(), kDepth), pcs.begin());
  }

  // For errors that are too rare to be worth a key of their own.
  explicit ContextKey(const Report& report)
      : ContextKey(report.kind, report.facts.size, {}, report.facts.parameter) {
    for (std::size_t i = 0; i < std::min(report.stack.size(), kDepth); ++i) pcs[i] = report.stack[i].pc;
  }

  bool operator==(const ContextKey&) const = default;

  struct Hash {
    std::size_t operator()(const ContextKey& key) const {
      std::size_t value = key.kind + key.detail;
      for (const Address pc : key.pcs) value = (value ^ pc) * 0x9E3779B97F4A7C15ULL;
      return value;
    }
  };

 private:
  static std::size_t hash(std::string_view text) { return std::hash<std::string_view>()(text); }
};

}  // namespace mylna::report
