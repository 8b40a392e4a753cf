#pragma once

// Returns how many it has committed.
int planted_bugs(void);
