#pragma once

#include "translate/translator.h"

namespace mylna::runtime {

void attach_dispatcher(translate::Translator& translator);

// Every way out of translated code leads here. Sets where the thread goes on.
void dispatch(guest::Thread* thread) noexcept;

// Continues the thread at `pc` with no interception there and no signal in between.
void continue_unintercepted(guest::Thread& thread, Address pc);

}  // namespace mylna::runtime
