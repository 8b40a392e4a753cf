#pragma once

#include "os/kernel.h"

// select looks at no more bits than the descriptor table has entries, and programs that pass their limit as
// the count rely on that. Our own descriptors make the table larger.
namespace mylna::os {

void note_descriptor_number(int fd);
// Cuts the count of select and pselect6 to the size that the table would have natively.
void cut_descriptor_sets(Call& call);

}  // namespace mylna::os
