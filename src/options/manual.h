#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "options/flag.h"

namespace mylna::options {

// All that a program says of itself. The texts are plain, with an empty line between paragraphs.
struct Manual {
  struct Topic {
    std::string_view title, text;
  };
  enum class Operands {
    kFiles,
    kWords,
    kCommand,  // a program and its arguments, which end the flags
  };

  std::string_view name;
  std::string_view summary;
  std::string version;                     // the line that --version prints
  std::vector<std::string_view> synopses;  // without the name
  std::string_view description;
  std::vector<FlagGroup> groups;
  std::vector<Topic> topics;  // at the end of the man page

  // For completion.
  std::string_view other_names;  // that take the same flags
  Operands operands = Operands::kFiles;
  std::string_view words;
  std::string_view default_tool;
};

// What a program was asked to print, in place of its work.
enum class Document { kNone, kHelp, kVersion, kManPage, kCompletion };

std::string text_of(const Manual& manual, Document document);

// The flags that ask for one, for any settings with a `document`.
template <class Settings>
inline constexpr RowOf<Settings> kDocumentRows[] = {
    {"-h, --help", "", "show this text", [](Settings& s, const Value&) { s.document = Document::kHelp; }},
    {"--version", "", "show the version", [](Settings& s, const Value&) { s.document = Document::kVersion; }},
    {"--man-page", "", "print the manual page, in roff",
     [](Settings& s, const Value&) { s.document = Document::kManPage; }},
    {"--bash-completion", "", "print a script that completes these flags",
     [](Settings& s, const Value&) { s.document = Document::kCompletion; }},
};

}  // namespace mylna::options
