#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/address.h"
#include "debuginfo/variables.h"

namespace mylna::debuginfo {

class ElfImage;
class MappedFile;

// One load of an ELF file. Lookups read the file and not the process, so they work after an unload.
struct Module {
  std::string path;            // kVdsoPath for the kernel's vDSO
  Range range;                 // where it lies, or lay, in the process
  Address bias = 0;            // address in the process minus address in the file
  MappedFile* file = nullptr;  // if null, whatever the path leads to

  std::optional<ElfImage> image() const;
  bool operator==(const Module&) const = default;
};

inline constexpr char kVdsoPath[] = "[vdso]";
// Of deeper inlining, the innermost frames and the real function are kept.
inline constexpr std::size_t kMaxFramesPerAddress = 255;

// What is not known is empty or 0.
struct Frame {
  Address pc = 0;
  std::string object;        // the module's path
  std::string function;      // demangled
  std::string linkage_name;  // as the linker knows it; the same as `function` for C
  std::string directory;     // absolute where the debug information allows
  std::string file;          // without a directory
  int line = 0;
  bool inlined = false;        // this function's code was inlined into the next frame's
  Address function_start = 0;  // in the process, of the real function that holds `pc`
  std::string plain_name;      // if inlined: without scope and parameters, as Valgrind's suppressions have it

  std::string path() const { return directory.empty() ? file : directory + '/' + file; }
  bool operator==(const Frame&) const = default;
};

struct DataSymbol {
  std::string name;  // demangled
  std::string linkage_name;
  std::uint64_t offset = 0;
};

struct SymbolizerSettings {
  std::string debug_root;            // if empty: $MYLNA_DEBUG_ROOT, or else /usr/lib/debug
  std::string extra_debuginfo_path;  // --extra-debuginfo-path
  bool inlined_frames = true;        // --read-inline-info; if false, one frame with the innermost line
  bool name_plt_stubs = false;       // as `puts@plt`; otherwise they have no name

  std::string effective_debug_root() const;
};

// Turns addresses into names and lines; it never fails, it only knows less. The implementations are
// RemoteSymbolizer (debuginfo/remote_symbolizer.h) and DwarfSymbolizer (dwarf/dwarf_symbolizer.h).
// Both may be called from any thread.
class Symbolizer {
 public:
  // `frames` is never empty, has the innermost first, and is valid during the call only.
  using Visitor = std::function<void(std::size_t index, std::span<const Frame> frames)>;

  virtual ~Symbolizer() = default;

  // Visits each of `pcs` in order; ascending addresses are fastest. Addresses are looked up as they
  // are: pass a return address less one. The visitor must not call the symbolizer.
  virtual void resolve_each(const Module& module, std::span<const Address> pcs, const Visitor& visit) = 0;
  virtual std::optional<DataSymbol> data_symbol(const Module& module, Address address) = 0;

  virtual std::vector<Frame> resolve(const Module& module, Address pc);
  std::vector<std::vector<Frame>> resolve_all(const Module& module, std::span<const Address> pcs);

  // Of the real function that has code at `pc`.
  virtual std::optional<FunctionVariables> variables_of(const Module& /*module*/, Address /*pc*/) {
    return std::nullopt;
  }
  // The byte at `offset` of the one of those that has this index.
  virtual std::optional<Place> local_place(const Module& /*module*/, Address /*pc*/, std::size_t /*index*/,
                                           std::uint64_t /*offset*/) {
    return std::nullopt;
  }
  // The first call for a module reads all of its debug entries.
  virtual std::optional<Place> global_place(const Module& /*module*/, Address /*address*/) {
    return std::nullopt;
  }
  virtual SourceText source_at(const Module& /*module*/, Address /*pc*/) { return {}; }

  // A hint that `pc` will be looked up, so that the module can be read meanwhile.
  virtual void prepare(const Module& /*module*/, Address /*pc*/) {}

  // Call before a child is made that shares the memory but not the descriptors.
  virtual void before_vfork() {}
  // Call in the child of a fork, before any other use.
  virtual void after_fork() {}
};

}  // namespace mylna::debuginfo
