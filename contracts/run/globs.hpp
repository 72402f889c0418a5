// Choosing subjects by name.
#pragma once

#include <string>
#include <vector>

namespace rngcheck::contracts {

/// The names that match the glob, or that it is the start of, up to a colon. If none does as it is
/// written, letter case and aliases make no difference.
std::vector<std::string> names_matching(const std::string& glob,
                                        const std::vector<std::string>& names);

/// The names that match any of the globs, or all if there are none. Refuses one that matches
/// nothing.
std::vector<std::string> select_names(const std::vector<std::string>& names,
                                      const std::vector<std::string>& globs);

/// Whether pytest would select `test` by this node id, in which `*` is a wildcard. `test` is
/// `/FOLDER/FILE::NAME[PARAMETERS]`, and the id may start at any of its folders.
bool selects_test(std::string node_id, const std::string& test);

}  // namespace rngcheck::contracts
