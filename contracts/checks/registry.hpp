#pragma once

#include <string_view>
#include <vector>

#include "contracts/model/contract.hpp"

namespace rngcheck::contracts {

const std::vector<Contract>& all_contracts();
const Contract& find_contract(std::string_view name);

}  // namespace rngcheck::contracts
