#include "planted.h"

// A jint, from a JNIEnv* and a jclass.
int Java_HotLoop_plantedBugs(void* environment, void* owner) { return planted_bugs(); }
