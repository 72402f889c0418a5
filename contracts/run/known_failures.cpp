#include "contracts/run/known_failures.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "contracts/checks/registry.hpp"
#include "contracts/run/globs.hpp"
#include "contracts/support/files.hpp"
#include "contracts/support/lines.hpp"
#include "contracts/trace/rules.hpp"
#include "impl/base/names.hpp"

namespace rngcheck::contracts {
namespace {

bool is_node_id(const std::string& pattern) { return pattern.find(".py::") != std::string::npos; }

/// A node id may hold a `%` that starts no escape.
std::string unescaped(const std::string& pattern) {
  try {
    return unescape_word(pattern);
  } catch (const InvalidArgument&) {
    if (!is_node_id(pattern)) throw;
    return pattern;
  }
}

std::string pattern_of(std::span<const std::string> words) {
  if (words.empty()) return "*";
  std::string pattern = join(words, " ");
  const bool spaces_are_in_parameters = is_node_id(words.front()) &&
                                        words.front().find('[') != std::string::npos &&
                                        words.back().find(']') != std::string::npos;
  if (words.size() > 1 && !spaces_are_in_parameters)
    refuse("expected CONTRACT or SUBJECT CONTRACT; a reason goes after #");
  unescaped(pattern);
  return pattern;
}

}  // namespace

std::string contract_name(std::string_view typed) {
  std::vector<std::string> names;
  for (const Contract& contract : all_contracts()) names.emplace_back(contract.name);
  std::ranges::copy(trace::contract_names(), std::back_inserter(names));
  return names[detail::index_of_name("contract", typed, names)];
}

void KnownFailure::choose_among(const std::vector<std::string>& names, const std::string& test) {
  const std::string plain = unescaped(pattern);
  const bool is_for_test = selects_test(pattern, test) || selects_test(plain, test);
  subjects = is_for_test ? names : names_matching(plain, names);
}

std::vector<KnownFailure> read_known_failures(const std::filesystem::path& path) {
  std::vector<KnownFailure> known;
  for (const Line& line : read_lines(path)) {
    const std::string place = cat(path.string(), ':', line.number);
    const std::string why =
        line.comment.substr(std::min(line.comment.find_first_not_of("# \t"), line.comment.size()));
    try {
      if (line.words.size() == 1 && is_node_id(line.words.front()))
        refuse("name the contract that fails after the test");
      known.push_back({pattern_of(std::span(line.words).first(line.words.size() - 1)),
                       contract_name(line.words.back()),
                       why.empty() ? cat("listed in ", path.string()) : why, place});
    } catch (const InvalidArgument& error) {
      refuse(place, ": ", shortened(error.what(), 500));
    }
  }
  return known;
}

}  // namespace rngcheck::contracts
