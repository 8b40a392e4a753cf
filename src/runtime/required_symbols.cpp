#include "runtime/required_symbols.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/text.h"
#include "os/kernel.h"

namespace mylna::runtime {

void require_symbols(const guest::Module& module, const debuginfo::ElfImage& image) {
  const tool::Process& process = os::process();
  for (const auto& required : process.options.required_symbols) {
    bool satisfied = !module.soname_matches(required.soname);
    if (satisfied) continue;
    image.for_each_symbol([&](const debuginfo::ElfSymbol& symbol) {
      satisfied |= symbol.kind != debuginfo::SymbolKind::kObject &&
                   wildcard_match(required.symbol, symbol.unversioned_name());
    });
    if (satisfied) continue;
    process.log.print(fmt::format("mylna: {} has no function that --require-text-symbol=:{}:{} asks for",
                                  module.path, required.soname, required.symbol));
    process.reporter.finish();
    _exit(1);
  }
}

}  // namespace mylna::runtime
