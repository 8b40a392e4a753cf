#pragma once

// How the launcher hands the user's environment and stack limit to the runtime.
#define MYLNA_GUEST_PREFIX "@"
#define MYLNA_STACK_LIMIT_VARIABLE "MYLNA_STACK_LIMIT"
