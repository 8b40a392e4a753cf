// Linked into the test programs, so that a sampler that is not their parent may attach under Yama.
#include <sys/prctl.h>

__attribute__((constructor)) static void allow_any_tracer(void) { prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); }
