#include <ruby.h>

#include "planted.h"

static VALUE call(VALUE self) { return INT2NUM(planted_bugs()); }

void Init_extension(void) { rb_define_global_function("planted_bugs", call, 0); }
