#include "syscalls/syscalls.h"
