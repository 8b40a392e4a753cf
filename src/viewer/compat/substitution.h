#pragma once

#include <memory>
#include <string>
#include <string_view>

struct pcre2_real_code_8;

namespace mylna::viewer {

// s/OLD/NEW/, with the flags g and i. NEW names a group as \1 or \g<1>, and a slash is written \/.
class Substitution {
 public:
  // An empty `expression` changes nothing. Both throw Error.
  Substitution(std::string_view option, std::string_view expression);
  std::string apply(std::string_view text) const;

 private:
  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail(int pcre2_error) const;

  std::string given_;
  std::shared_ptr<pcre2_real_code_8> pattern_;
  std::string replacement_;  // in PCRE2's syntax
  bool global_ = false;
};

}  // namespace mylna::viewer
