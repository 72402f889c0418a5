#include "contracts/model/spelling.hpp"

#include <algorithm>
#include <string>
#include <string_view>

#include "rngcheck/text.hpp"

namespace rngcheck::contracts {

std::string Spelling::of(const std::string& option) const {
  if (exceptions.contains(option)) return exceptions.at(option);
  std::string words = option;
  std::ranges::replace(words, '_', between_words);
  return cat(prefix, words, suffix);
}

std::string Spelling::of(const std::string& option, std::string_view value) const {
  return cat(of(option), before_value, value);
}

}  // namespace rngcheck::contracts
