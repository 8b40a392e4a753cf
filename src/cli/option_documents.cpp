// Writes one of the documents that the table of options yields. The build runs it; it is not installed.
#include <fmt/core.h>

#include <fstream>
#include <string_view>

#include "options/help.h"
#include "tool/registry.h"

int main(int argc, char** argv) {
  const std::string_view kind = argc == 3 ? argv[1] : "";
  if (kind != "man" && kind != "bash" && kind != "markdown") {
    fmt::print(stderr, "usage: option-documents man|bash|markdown FILE\n");
    return 1;
  }
  mylna::tool::register_all();
  std::ofstream file(argv[2]);
  using namespace mylna::options;
  file << (kind == "markdown"
               ? markdown_reference()
               : text_of(mylna_manual(), kind == "man" ? Document::kManPage : Document::kCompletion));
  if (file.flush()) return 0;
  fmt::print(stderr, "option-documents: cannot write {}\n", argv[2]);
  return 1;
}
