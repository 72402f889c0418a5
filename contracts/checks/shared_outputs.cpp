#include "contracts/checks/shared_outputs.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <set>

#include "contracts/calling/observer.hpp"
#include "contracts/planning/pairings.hpp"
#include "contracts/statistics/variety.hpp"

namespace rngcheck::contracts {
namespace {

/// One output under one seed, and what is declared of it.
struct Look {
  Array array;
  Expected law;
  /// Up to three of its values.
  std::set<double> values;

  Look(Context& context, const Trial& trial)
      : array(Observer(context.target, trial, Observer::Purpose::fit).draw(trial.seed)),
        law(context.subject().expectation(trial)) {
    for (int64_t i = 0; i < array.size() && values.size() < 3; ++i) {
      if (!std::isnan(array.value(i))) values.insert(array.value(i));
    }
  }

  bool is_mask() const { return values.size() <= 2; }
  bool is_of_ones() const { return values == std::set<double>{0, 1}; }
};

/// In how many places just one of the two is zero.
int64_t zeros_apart(const Array& x, const Array& y) {
  int64_t count = 0;
  for (int64_t i = 0; i < x.size(); ++i) count += (x.value(i) == 0) != (y.value(i) == 0);
  return count;
}

bool has_zeros(const Array& array) {
  return zeros_apart(array, Array(array.operand)) < array.size() - array.size() / 100;
}

bool are_masks_peers(const Look& x, const Look& y) {
  const bool are_alike = x.array.dtype() == y.array.dtype() && x.values == y.values;
  if (x.array.size() != y.array.size()) return are_alike && x.is_of_ones();
  const int64_t apart = zeros_apart(x.array, y.array);
  if (apart == x.array.size()) return false;  // A mask and its complement.
  // Ones after dropout, and the mask, are the same pattern in two forms.
  return apart > 0 || are_alike || (!x.is_of_ones() && !y.is_of_ones());
}

/// Outputs of two shapes that are drawn with one key start alike, up to a scale or a transform.
bool start_alike(const Array& x, const Array& y) {
  constexpr int64_t kLeastLength = 64;
  const int64_t length = std::min(x.size(), y.size());
  int64_t moves = 0;
  int64_t together = 0;
  for (int64_t i = 1; i < length; ++i) {
    const double product = (x.value(i) - x.value(i - 1)) * (y.value(i) - y.value(i - 1));
    moves += product != 0;
    together += product > 0;
  }
  return moves >= kLeastLength && together == moves;
}

/// Whether two related outputs were each meant to have numbers of their own. One that is worked out
/// from the other has another form, and is related to it place by place.
bool are_peers(const Look& x, const Look& y, const Link& link) {
  const bool same_shape = x.array.operand.shape == y.array.operand.shape;
  if (same_shape && link.kind != Link::Kind::run && link.x_index != link.y_index) return true;
  if (x.is_mask() && y.is_mask()) return are_masks_peers(x, y);
  if (x.is_mask() || y.is_mask())
    return x.law && y.law && !x.law->scales_its_input() && !y.law->scales_its_input();
  if (x.law && y.law) return true;
  if (x.array.size() != y.array.size()) return start_alike(x.array, y.array);
  if (!same_shape || x.array.dtype() != y.array.dtype()) return false;
  const bool is_copy = count_differing(x.array, y.array) < x.array.size() / 2;
  return is_copy || (has_zeros(x.array) && zeros_apart(x.array, y.array) == 0);
}

}  // namespace

std::optional<Failure> check_other_output(Context& context, const Trial& trial) {
  constexpr double kLevelForALook = 1e-3;
  Trial other = trial;
  other.output = static_cast<int>(std::min<uint64_t>(trial.experiment.amount, 1 << 20));
  Pairing pairing = separate_calls(context.target, trial, other);
  pairing.x_name = cat("output ", trial.output);
  pairing.y_name = cat("output ", other.output);
  const auto related = find_dependence(pairing, trial.seed, kLevelForALook, context.effort);
  if (!related) return std::nullopt;
  if (!are_peers(Look(context, trial), Look(context, other), related->link.value_or(Link{}))) {
    context.notes.insert(cat("outputs ", trial.output, " and ", other.output,
                             " are related, which is taken to be by construction"));
    return std::nullopt;
  }
  auto failure = check_pairing(context, trial, pairing,
                               "two outputs of the call are made from the same numbers; if that is "
                               "meant, observe only one of them");
  if (failure) failure->picture = correlation_picture(pairing, trial.seed);
  return failure;
}

}  // namespace rngcheck::contracts
