#include <fstream>
#include <ios>
#include <string>
#include <string_view>

#include "contracts/golden/store.hpp"
#include "contracts/support/files.hpp"
#include "property_tests/fuzz/harness.hpp"
#include "rngcheck/text.hpp"

void rngcheck::fuzz::try_input(std::string_view input) {
  using namespace contracts;
  static const TemporaryFolder folder;
  std::ofstream(folder.path() / "cases.golden", std::ios::binary) << input;
  GoldenStore store;
  if (!accepts([&] { store = GoldenStore(folder.path()); })) return;

  for (const GoldenCase& pinned : store.own_cases()) {
    const std::string line = to_text(pinned);
    require(to_text(parse_case(split(line, ' '))) == line, "a case reads back as it is written");
  }
}
