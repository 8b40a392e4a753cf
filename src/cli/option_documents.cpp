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
  file << (kind == "man"    ? mylna::options::man_page()
           : kind == "bash" ? mylna::options::bash_completion()
                            : mylna::options::markdown_reference());
  if (file.flush()) return 0;
  fmt::print(stderr, "option-documents: cannot write {}\n", argv[2]);
  return 1;
}
