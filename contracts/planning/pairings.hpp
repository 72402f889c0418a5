// The ways in which contracts set two outputs side by side.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>
#include "contracts/model/contract.hpp"
#include "contracts/statistics/dependence.hpp"

namespace rngcheck::contracts {

/// The trial's call with itself.
Pairing one_call(Target target, const Trial& trial);
/// The slices along `axes` whose number has that bit clear, with those that have it set.
Pairing parted_slices(Target target, const Trial& trial, std::vector<int> axes, int bit);

/// What comes between two calls on one state.
struct Pause {
  /// Like the first.
  uint64_t calls = 0;
  /// Added to the offset.
  uint64_t skip = 0;
};

/// The trial's call with a later one of `later_shape` on the same state.
Pairing calls_in_a_row(Target target, const Trial& trial, const Shape& later_shape,
                       Pause pause = {});

/// The trial's call with one of the subject's neighbour, just before or just after it.
Pairing beside_neighbour(Target target, const Trial& trial, bool neighbour_first);

/// Two calls on states of their own. `seeds` turns a random number into their two seeds.
Pairing separate_calls(Target target, const Trial& first, const Trial& second,
                       std::function<std::pair<uint64_t, uint64_t>(uint64_t)> seeds = {});

/// Looks for dependence as hard as the context asks, and gives a failure that `cause`.
std::optional<Failure> check_pairing(const Context& context, const Trial& trial,
                                     const Pairing& pairing, std::string_view cause);

}  // namespace rngcheck::contracts
