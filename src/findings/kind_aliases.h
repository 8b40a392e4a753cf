#pragma once

#include "findings/kinds.h"

namespace mylna::findings {

// Another name under which a kind may be suppressed.
struct KindAlias {
  std::string_view written;
  Kind kind;
};

// DRD divides the errors in other ways than Helgrind.
inline constexpr KindAlias kKindAliases[] = {
    {"drd:ConflictingAccess", Kind::kRace},   {"drd:MutexErr", Kind::kUnlockUnlocked},
    {"drd:MutexErr", Kind::kUnlockForeign},   {"drd:MutexErr", Kind::kUnlockBogus},
    {"drd:MutexErr", Kind::kThreadMisuse},    {"drd:MutexErr", Kind::kPthreadError},
    {"drd:RwlockErr", Kind::kUnlockUnlocked}, {"drd:RwlockErr", Kind::kUnlockForeign},
    {"drd:RwlockErr", Kind::kThreadMisuse},   {"drd:CondErr", Kind::kThreadMisuse},
    {"drd:CondRaceErr", Kind::kThreadMisuse}, {"drd:CondWaitErr", Kind::kThreadMisuse},
    {"drd:BarrierErr", Kind::kPthreadError},  {"drd:GenericErr", Kind::kUnlockBogus},
};

}  // namespace mylna::findings
