// Node-API is a stable ABI. Its headers are in a package that depends on where Node.js came from.

#include <stddef.h>

#include "planted.h"

int napi_create_int32(void* environment, int value, void** result);
int napi_create_function(void* environment, const char* name, size_t length, void* (*callback)(void*, void*),
                         void* data, void** result);

static void* call(void* environment, void* information) {
  void* result = NULL;
  napi_create_int32(environment, planted_bugs(), &result);
  return result;
}

void* napi_register_module_v1(void* environment, void* exports) {
  napi_create_function(environment, NULL, 0, call, NULL, &exports);
  return exports;
}
