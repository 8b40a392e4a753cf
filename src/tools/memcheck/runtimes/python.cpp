#include "tools/memcheck/runtimes/python.h"

#include <cstring>

#include "debuginfo/elf_image.h"

namespace mylna::memcheck {

// An interpreter exports these for its extensions, and a user of libpython imports one.
const char* python_allocator_variable(const std::string& executable) {
  const auto image = debuginfo::ElfImage::open(executable);
  if (!image) return nullptr;
  const std::string_view names = image->dynamic_symbols().strings;
  if (names.empty()) return nullptr;
  for (const std::string_view name : {"Py_BytesMain", "Py_Main", "Py_Initialize"}) {
    if (memmem(names.data(), names.size(), name.data(), name.size()) != nullptr) return "PYTHONMALLOC=malloc";
  }
  return nullptr;
}

}  // namespace mylna::memcheck
