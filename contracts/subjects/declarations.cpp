#include "contracts/subjects/declarations.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "contracts/laws/arrangement.hpp"
#include "contracts/laws/categorical.hpp"
#include "contracts/laws/rounding.hpp"
#include "contracts/model/slices.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

void settle_axes(Observed& observed, const std::vector<int>& equal, const DeclaredLaw& law,
                 int rank) {
  std::vector<int>& shared = observed.shared_axes;
  std::vector<int>& related = observed.related_axes;
  for (const int axis : related) {
    for (const auto& [others, name] : {std::pair{equal, "equal_axes"}, {shared, "shared_axes"}}) {
      if (std::ranges::count(others, axis) > 0)
        refuse("axis ", axis, " of output ", observed.output, " is in both related_axes and ", name,
               "; keep one");
    }
  }
  shared.insert(shared.end(), equal.begin(), equal.end());
  std::ranges::sort(shared);
  shared.erase(std::ranges::unique(shared).begin(), shared.end());
  if (law.is_by_row()) {
    if (std::ranges::count(shared, rank - 1) > 0) {
      refuse("the law of output ", observed.output,
             " has distinct indices along the last axis, so that cannot be in equal_axes or "
             "shared_axes");
    }
    std::erase(related, rank - 1);
  }
  const bool needs_every_element =
      law.is_by_row() || (law.source != DeclaredLaw::Source::nothing &&
                          law.source != DeclaredLaw::Source::foreign_law);
  if (needs_every_element && !related.empty()) {
    refuse("the law of output ", observed.output, " makes its elements independent along axis ",
           related.front(), ", which related_axes denies; keep one");
  }
  // With unequal weights, even a pick's place among what is left tells of the picks before it.
  if (law.source == DeclaredLaw::Source::weights_by_row && rank > 0) related.push_back(rank - 1);
}

}  // namespace

void settle_declarations(SubjectInfo& info, std::span<const DeclaredLaw> laws,
                         std::span<const int> ranks) {
  constexpr int kLeastOffsetBits = 8;
  constexpr int kLeastRowSeedBits = 24;
  if (info.offset_bits < kLeastOffsetBits || info.offset_bits > 64)
    refuse("offset_bits must be from ", kLeastOffsetBits, " to 64, not ", info.offset_bits);
  if (info.offset_bits < 64 && !info.has_offset)
    refuse("offset_bits is for a state with an offset, and this one has none");
  if (info.per_row && info.seed_bits < kLeastRowSeedBits)
    refuse("rows with seeds of their own need seed_bits of ", kLeastRowSeedBits, " or more");
  if (info.per_row && info.promises.split_multiple > 0)
    refuse("rows with seeds of their own have no stream to split; keep one of the two promises");
  for (const auto& [output, meant] : info.non_finite) {
    if (laws[output].exists())
      refuse("output ", output,
             " has a law, which says what it may hold; drop non_finite or expect");
  }
  for (Observed& observed : info.observed) {
    const int output = observed.output;
    settle_axes(observed,
                info.equal_axes.contains(output) ? info.equal_axes.at(output) : std::vector<int>(),
                laws[output], ranks[output]);
  }
}

Expected law_of_weights(const DeclaredLaw& declared, const Observed& observed, const Shape& output,
                        int64_t classes, std::span<const double> weights,
                        std::vector<int64_t> row_of) {
  const bool is_by_row = declared.is_by_row() && !output.empty();
  if (!observed.shared_axes.empty()) {
    Array rows({"", DType::i64, {output.begin(), output.end() - (is_by_row ? 1 : 0)}});
    std::ranges::copy(std::as_bytes(std::span(row_of)), rows.bytes.begin());
    rows = first_along(rows, observed.shared_axes);
    row_of.resize(rows.size());
    std::ranges::copy(rows.bytes, std::as_writable_bytes(std::span(row_of)).begin());
  }
  if (!declared.is_by_row()) return make_categorical(classes, weights, std::move(row_of));
  return make_without_replacement(classes, weights, std::move(row_of),
                                  is_by_row ? output.back() : 1);
}

Expected law_of_input(const Observed& observed, const Operand& output, Array input) {
  validate_rounded(input.operand, output);
  if (observed.shared_axes.empty()) return make_rounding(std::move(input));
  input.operand.shape = output.shape;
  return make_rounding(first_along(input, observed.shared_axes));
}

}  // namespace rngcheck::contracts
