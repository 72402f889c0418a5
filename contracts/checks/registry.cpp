#include "contracts/checks/registry.hpp"
#include <string>
#include <string_view>
#include <vector>

#include "impl/base/names.hpp"

// One line a contract, each defined by the file of its name in checks/.
// clang-format off
#define RNGCHECK_CONTRACTS(entry) \
  entry(determinism) \
  entry(offset) \
  entry(restore) \
  entry(agreement) \
  entry(golden) \
  entry(memory) \
  entry(disjoint) \
  entry(independent) \
  entry(seeds) \
  entry(width) \
  entry(range) \
  entry(distribution) \
  entry(invariance) \
  entry(backward) \
  entry(stream) \
  entry(graph)
// clang-format on

namespace rngcheck::contracts {

#define RNGCHECK_DECLARE(name) Contract name##_contract();
RNGCHECK_CONTRACTS(RNGCHECK_DECLARE)

const std::vector<Contract>& all_contracts() {
#define RNGCHECK_MAKE(name) name##_contract(),
  static const std::vector<Contract> all = {RNGCHECK_CONTRACTS(RNGCHECK_MAKE)};
  return all;
}

const Contract& find_contract(std::string_view name) {
  std::vector<std::string> names;
  for (const Contract& contract : all_contracts()) {
    if (name == names.emplace_back(contract.name)) return contract;
  }
  return all_contracts()[detail::index_of_name("contract", name, names)];
}

}  // namespace rngcheck::contracts
