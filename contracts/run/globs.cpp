#include "contracts/run/globs.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <iterator>
#include <set>
#include <string>
#include <vector>

#include "impl/base/names.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

bool matches(const std::string& pattern, const std::string& name, int flags = 0) {
  return fnmatch(pattern.c_str(), name.c_str(), flags) == 0;
}

bool matches_as_written(const std::string& glob, const std::string& name) {
  return glob == name || matches(glob, name) || matches(cat(glob, ":*"), name);
}

bool matches_loosely(const std::string& glob, const std::string& name) {
  // Tests may differ in nothing but the case of a parameter.
  if (name.find("::") != std::string::npos) return false;
  // Aliases are for our names alone: a user's `randn` and `normal` are two kernels.
  if (name.find(':') == std::string::npos) return matches(glob, name, FNM_CASEFOLD);
  const std::vector<std::string> wanted = split(glob, ':');
  const std::vector<std::string> parts = split(name, ':');
  const auto part_matches = [](const std::string& typed, const std::string& part) {
    return detail::means(typed, part) || matches(typed, part, FNM_CASEFOLD);
  };
  if (wanted.size() <= parts.size() &&
      std::equal(wanted.begin(), wanted.end(), parts.begin(), part_matches))
    return true;
  // A wildcard may span several parts.
  std::vector<std::string> own(wanted.size());
  std::ranges::transform(wanted, own.begin(), detail::own_name);
  return matches_as_written(join(own, ":"), detail::lower_case(name));
}

[[noreturn]] void refuse_unmatched(const std::string& glob, const std::vector<std::string>& names) {
  std::set<std::string> starts;
  for (const std::string& name : names) {
    std::vector<std::string> parts = split(name, ':');
    parts.resize(std::min(parts.size(), split(glob, ':').size()));
    starts.insert(join(parts, ":"));
  }
  try {
    refuse_unknown("subject", glob, {starts.begin(), starts.end()});
  } catch (const InvalidArgument& error) {
    refuse("nothing matches: ", error.what());
  }
}

}  // namespace

std::vector<std::string> names_matching(const std::string& glob,
                                        const std::vector<std::string>& names) {
  std::vector<std::string> found;
  for (const auto rule : {matches_as_written, matches_loosely}) {
    if (!found.empty()) break;
    std::ranges::copy_if(names, std::back_inserter(found),
                         [&](const std::string& name) { return rule(glob, name); });
  }
  return found;
}

std::vector<std::string> select_names(const std::vector<std::string>& names,
                                      const std::vector<std::string>& globs) {
  std::set<std::string> wanted;
  for (const std::string& glob : globs) {
    const std::vector<std::string> found = names_matching(glob, names);
    if (found.empty()) refuse_unmatched(glob, names);
    wanted.insert(found.begin(), found.end());
  }
  std::vector<std::string> chosen = names;
  if (!globs.empty())
    std::erase_if(chosen, [&](const std::string& name) { return !wanted.contains(name); });
  return chosen;
}

bool selects_test(std::string node_id, const std::string& test) {
  const size_t file_end = std::min(node_id.find("::"), node_id.size());
  if (!node_id.substr(0, file_end).ends_with(".py")) return false;
  // xdist adds `@GROUP`.
  if (const size_t last = node_id.find_last_of("@]:/");
      last > file_end && last != std::string::npos && node_id[last] == '@')
    node_id.erase(last);
  std::string file = std::filesystem::path(node_id.substr(0, file_end)).lexically_normal().string();
  while (file.starts_with("../")) file.erase(0, 3);

  std::string pattern = file.starts_with('/') ? "" : "*/";
  for (const char letter : file + node_id.substr(file_end)) {
    if (std::string_view("[]?\\").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return matches(pattern, test) || matches(cat(pattern, "\\[*\\]"), test) ||
         matches(cat(pattern, "::*"), test);
}

}  // namespace rngcheck::contracts
