#include "tools/explain/explanation.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "contracts/reports/escape.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::explain {

bool Explanation::is_complete() const {
  if (entries.size() == 2) return std::ranges::count(causes, "unknown", &Cause::kind) == 0;
  const std::optional<Findings>& findings = entries.front().findings;
  return findings && findings->explains_all();
}

Explanation explain(std::span<const Exhibit> exhibits, const Inquiry& inquiry) {
  if (exhibits.empty() || exhibits.size() > 2) {
    refuse("explain takes one array or two, not ", exhibits.size());
  }
  if (exhibits.size() == 1 && !inquiry.seed) {
    refuse("the seed is missing; only two arrays can be compared without one");
  }
  if (constexpr uint64_t kMost = uint64_t{1} << 32; inquiry.last_offset > kMost) {
    refuse("the search can go to an offset of at most ", kMost, ", not ", inquiry.last_offset);
  }
  for (const Exhibit& exhibit : exhibits) {
    if (exhibit.array.size() == 0)
      refuse(contracts::printable(exhibit.name), " has no values to explain");
  }

  Explanation explanation{inquiry.seed};
  for (const auto& [name, array, column_major] : exhibits) {
    explanation.entries.push_back({name, array.dtype(), array.operand.shape});
    if (!inquiry.seed) continue;
    explanation.entries.back().findings =
        find_origins(array, {*inquiry.seed, inquiry.last_offset, inquiry.params, column_major});
  }
  if (exhibits.size() == 1) return explanation;

  const auto findings = [&](size_t i) {
    return explanation.entries[i].findings.value_or(Findings{});
  };
  explanation.causes = causes_in_values(exhibits[0].array, exhibits[1].array);
  if (explanation.causes.empty()) {
    explanation.causes =
        causes_in_origins(exhibits[0].array, findings(0), exhibits[1].array, findings(1));
  }
  return explanation;
}

}  // namespace rngcheck::explain
