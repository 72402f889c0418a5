#include "tools/explain/difference.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rngcheck/text.hpp"
#include "tools/explain/wording.hpp"

namespace rngcheck::explain {
namespace {

/// Stands in for the unknown terms from which the values were computed: their median size.
std::optional<double> usual_size(const Array& array) {
  if (!is_float(array.dtype())) return std::nullopt;
  std::vector<double> sizes;
  for (int64_t i = 0; i < std::min<int64_t>(array.size(), 1024); ++i) {
    if (std::isfinite(array.value(i))) sizes.push_back(std::abs(array.value(i)));
  }
  std::ranges::sort(sizes);
  return sizes.empty() ? 0 : sizes[sizes.size() / 2];
}

Extent shared_extent(const Array& first, const Array& second) {
  return common_extent(first, second, is_float(second.dtype()) ? usual_size(first) : std::nullopt);
}

Cause contrast(const std::string& kind, const std::string& what, const auto& first,
               const auto& second) {
  return {kind, cat(what, ": ", first, " against ", second)};
}

bool share_a_gpu(const Match& first, const Match& second) {
  return !first.origin.geometry || !second.origin.geometry ||
         first.origin.geometry == second.origin.geometry ||
         (first.fits_larger_gpus && second.fits_larger_gpus) ||
         std::ranges::find_first_of(first.gpus, second.gpus) != first.gpus.end();
}

std::vector<Cause> contrasts(const Match& first, const Match& second, int64_t parting) {
  const Origin& a = first.origin;
  const Origin& b = second.origin;
  std::vector<Cause> causes;
  const auto compare = [&](const char* kind, const char* what, const auto& text_of) {
    if (text_of(a) != text_of(b)) causes.push_back(contrast(kind, what, text_of(a), text_of(b)));
  };
  compare("profile", "another profile", [](const Origin& x) { return x.profile->name; });
  compare("op", "another op", [](const Origin& x) { return x.request.op; });
  compare("dtype", "another dtype", [](const Origin& x) { return to_text(x.request.dtype); });
  compare("parameters", "other parameters", [](const Origin& x) {
    return x.request.params.empty() ? "the defaults" : params_text(x.request.params);
  });
  if (a.offset != b.offset) compare("offset", "another offset", place_text);
  if (!share_a_gpu(first, second)) {
    const std::string where = causes.empty() ? cat(" from element ", parting, " on") : "";
    causes.push_back(contrast("geometry", cat("another GPU geometry", where), gpu_text(first),
                              gpu_text(second)));
  }
  compare("size", "another size", [](const Origin& x) { return x.request.n; });
  if (first.column_major != second.column_major) {
    causes.push_back({"order", "another order: only one was filled column by column"});
  }
  return causes;
}

}  // namespace

std::vector<Cause> causes_in_values(const Array& first, const Array& second) {
  const Extent extent = shared_extent(first, second);
  if (extent.length < std::min(first.size(), second.size())) return {};
  std::vector<Cause> causes;
  if (extent.inexact > 0) {
    causes.push_back({"rounding", cat("rounding only, in ", extent.inexact, " of ", extent.length,
                                      " values from element ", extent.first_inexact, " on")});
  }
  if (first.dtype() != second.dtype()) {
    causes.push_back(contrast("dtype", "another dtype", first.dtype(), second.dtype()));
  }
  if (first.size() != second.size()) {
    causes.push_back(
        contrast("size", "one is the start of the other", first.size(), second.size()));
  }
  if (causes.empty())
    causes.push_back({"identical", cat("all ", first.size(), " values are identical")});
  return causes;
}

std::vector<Cause> causes_in_origins(const Array& first, const Findings& of_first,
                                     const Array& second, const Findings& of_second) {
  const int64_t parting = shared_extent(first, second).length;
  // Where the values allow several origins, the fewest differences are the likeliest story.
  std::optional<std::vector<Cause>> fewest;
  for (const Match& one : of_first.matches) {
    for (const Match& other : of_second.matches) {
      std::vector<Cause> causes = contrasts(one, other, parting);
      if (!fewest || causes.size() < fewest->size()) fewest = std::move(causes);
    }
  }
  std::vector<Cause> causes = fewest.value_or(std::vector<Cause>{});
  for (const auto& [name, findings] : {std::pair{"first", &of_first}, {"second", &of_second}}) {
    if (findings->matches.empty() || findings->explains_all()) continue;
    causes.push_back({"departure", cat("the ", name, " leaves its stream at element ",
                                       findings->matches.front().extent.length)});
  }
  if (!fewest || causes.empty()) {
    causes.push_back(
        {"unknown", cat("no cause found: they part at element ", parting, ", with ",
                        contracts::describe(first.dtype(), first.bits(parting)), " against ",
                        contracts::describe(second.dtype(), second.bits(parting)))});
  }
  return causes;
}

}  // namespace rngcheck::explain
