#include "contracts/model/failure.hpp"
#include <string>
#include <string_view>
#include <utility>

namespace rngcheck::contracts {

Failure failure_from(const Difference& difference, std::string_view situation, std::string cause) {
  return {cat(situation, ": ", difference.text), std::move(cause), difference.index};
}

}  // namespace rngcheck::contracts
