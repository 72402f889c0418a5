#include "contracts/run/result.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace rngcheck::contracts {
namespace {

/// Rounded down, so that it never claims more than was judged.
std::string values_text(int64_t values) {
  if (values < 1024) return cat(values, values == 1 ? " value" : " values");
  return cat("2^", std::bit_width(static_cast<uint64_t>(values)) - 1, " values");
}

}  // namespace

void Coverage::count(const Trial& trial, const std::string& why_not) {
  if (!why_not.empty()) {
    ++not_covered[why_not];
    return;
  }
  smallest = trials++ == 0 ? trial.size() : std::min(smallest, trial.size());
  largest = std::max(largest, trial.size());
}

std::string to_text(Verdict verdict) {
  return std::array{"pass", "fail", "skip", "known"}.at(static_cast<size_t>(verdict));
}

std::string to_text(const Coverage& coverage) {
  std::vector<std::string> parts;
  if (coverage.trials > 0) {
    parts.push_back(cat(coverage.trials, coverage.trials == 1 ? " trial" : " trials",
                        ", n = ", coverage.smallest,
                        coverage.largest > coverage.smallest ? cat(" to ", coverage.largest) : ""));
    if (coverage.values > 0) parts.back() += cat(", ", values_text(coverage.values));
  }
  parts.insert(parts.end(), coverage.notes.begin(), coverage.notes.end());
  for (const auto& [reason, count] : coverage.not_covered)
    parts.push_back(cat(count, " not covered: ", reason));
  return join(parts, "; ");
}

}  // namespace rngcheck::contracts
