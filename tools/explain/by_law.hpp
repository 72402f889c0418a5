#pragma once

#include <concepts>
#include <variant>

#include "rngcheck/law.hpp"

namespace rngcheck::explain {

template <class Kind>
concept DiscreteLaw = std::same_as<Kind, Bits> || std::same_as<Kind, Bernoulli> ||
                      std::same_as<Kind, Dropout> || std::same_as<Kind, Randint>;

template <class... Cases>
struct Overloads : Cases... {
  using Cases::operator()...;
};

/// Calls the one of `cases` that takes this law. A law that none takes does not compile.
template <class Result, class... Cases>
Result by_law(const Law& law, Cases... cases) {
  return std::visit<Result>(Overloads<Cases...>{cases...}, law);
}

}  // namespace rngcheck::explain
