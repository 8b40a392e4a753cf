#pragma once

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

#include "debuginfo/elf_image.h"
#include "debuginfo/symbolizer.h"

namespace mylna::debuginfo {

inline const std::string kSource = MYLNA_TEST_DIR "/programs/inlined.cpp";
inline const std::string kHelper = MYLNA_BUILD_DIR "/libexec/mylna/mylna-broker";
inline constexpr Address kBias = 0x7000'0000;

inline std::string contents_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

inline Address value_of(const std::string& path, std::string_view name) {
  Address value = 0;
  ElfImage::open(path)->for_each_symbol([&](const ElfSymbol& symbol) {
    if (symbol.name == name) value = symbol.value;
  });
  return value;
}

inline Module loaded_libc() {
  Dl_info info{};
  dladdr(dlsym(RTLD_NEXT, "getpid"), &info);
  return {info.dli_fname, {}, address_of(info.dli_fbase)};
}

// A folder in which a test builds programs/inlined.cpp as `a.out`.
class ProgramTest : public testing::Test {
 protected:
  ProgramTest() { mkdtemp(folder_.data()); }
  ~ProgramTest() override { run("rm -rf \"$PWD\""); }

  bool run(const std::string& script) const {
    return std::system(("cd '" + folder_ + "' || exit; S='" + kSource + "'; " + script).c_str()) == 0;
  }
  void build(const std::string& compiler) {
    ASSERT_TRUE(run(compiler + " -O2 -g -no-pie \"$S\""));
    const auto image = ElfImage::open(module().path);
    std::memcpy(&probe_, image->contents_at(value_of(module().path, "probe_address")).data(), sizeof probe_);
    probe_ += kBias;
  }
  Module module() const { return {folder_ + "/a.out", {}, kBias}; }

  std::string folder_ = testing::TempDir() + "mylna-debuginfo-XXXXXX";
  Address probe_ = 0;
};

}  // namespace mylna::debuginfo
