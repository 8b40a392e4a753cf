#pragma once

#include <cstdint>

// The linker's name for the start of the program.
extern "C" const char __ehdr_start;  // NOLINT

namespace mylna {

// The address of a function or a static object of this program, in a form that holds in its next run too.
template <class T>
class ImagePointer {
 public:
  ImagePointer() = default;
  ImagePointer(T* pointer)  // NOLINT(google-explicit-constructor)
      : offset_(static_cast<std::int32_t>(reinterpret_cast<std::intptr_t>(pointer) - image_start())) {}

  operator T*() const { return reinterpret_cast<T*>(image_start() + offset_); }  // NOLINT
  T* operator->() const { return *this; }

  static std::intptr_t image_start() { return reinterpret_cast<std::intptr_t>(&__ehdr_start); }

 private:
  std::int32_t offset_;
};

}  // namespace mylna
