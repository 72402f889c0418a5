#include "tools/explain/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "rngcheck/text.hpp"
#include "tools/explain/by_law.hpp"
#include "tools/explain/decimals.hpp"
#include "tools/explain/extent.hpp"

namespace rngcheck::explain {
namespace {

constexpr int64_t kSample = 4096;

/// Weighted least squares on what `rough` leaves over. A value far from it is left out, and a few
/// such in a row end the sample.
Scaling refined(Scaling rough, const Array& standard, const Array& data) {
  using Wide = long double;
  const DType dtype = data.dtype();
  Wide weights = 0, sum_z = 0, sum_zz = 0, sum_error = 0, sum_z_error = 0;
  for (int64_t i = 0, strays = 0; i < standard.size() && strays < 3; ++i) {
    const double z = standard.value(i);
    const double size = std::abs(data.value(i));
    const Wide error = Wide{data.value(i)} - rough.shift - Wide{rough.scale} * z;
    const double terms = std::max({size, std::abs(rough.shift), rough.scale});
    strays = std::abs(error) <= 4 * rounding_allowance(dtype, terms) ? 0 : strays + 1;
    if (strays > 0) continue;
    // In 16 bits the standard value is rounded too; in more, the data come from these very bits.
    const Wide noise = spacing_at(dtype, std::max(size, rough.scale * 0x1p-10)) +
                       (size_of(dtype) == 2 ? rough.scale * spacing_at(dtype, z) : 0);
    const Wide weight = 1 / (noise * noise);
    weights += weight;
    sum_z += weight * z;
    sum_zz += weight * z * z;
    sum_error += weight * error;
    sum_z_error += weight * z * error;
  }
  const Wide slope =
      (weights * sum_z_error - sum_z * sum_error) / (weights * sum_zz - sum_z * sum_z);
  if (!std::isfinite(slope)) return rough;
  return {static_cast<double>(rough.scale + slope),
          static_cast<double>(rough.shift + (sum_error - slope * sum_z) / weights)};
}

/// The values that a parameter may have, the likeliest first.
std::vector<double> candidates_near(double estimate, double size, DType dtype) {
  std::vector<double> candidates = decimals_near(estimate, rounding_allowance(dtype, size), size);
  const auto add_neighbours = [&](DType type) {
    for (const int steps : {0, 1, -1, 2, -2}) {
      const uint64_t bits = bits_of(type, estimate + steps * spacing_at(type, estimate));
      if (!std::isfinite(value_of(type, bits))) continue;
      const double value = parse_real(element_text(type, bits), "a parameter");
      if (std::ranges::count(candidates, value) == 0) candidates.push_back(value);
    }
  };
  if (size_of(dtype) == 2) add_neighbours(dtype);
  add_neighbours(dtype == DType::f64 ? DType::f64 : DType::f32);
  return candidates;
}

Params uniform_setting(double low, double high) { return {{"low", low}, {"high", high}}; }

Params normal_setting(double mean, double deviation) {
  return {{"mean", mean}, {"std", deviation}};
}

Params cut_at_two_deviations(double mean, double deviation) {
  return {{"mean", mean},
          {"std", deviation},
          {"low", mean - 2 * deviation},
          {"high", mean + 2 * deviation}};
}

std::vector<Params> settings_near(Scaling scaling, const Origin& standard) {
  const double scale = scaling.scale;
  const double shift = scaling.shift;
  const DType dtype = standard.request.dtype;
  const double size = std::max(std::abs(shift), scale);
  std::vector<Params> settings;
  // Two parameters, of which the first is about the shift.
  const auto add_pairs = [&](double about, Params (*setting)(double, double)) {
    const auto seconds = candidates_near(about, size, dtype);
    for (const double first : candidates_near(shift, size, dtype)) {
      for (const double second : seconds) settings.push_back(setting(first, second));
    }
  };
  by_law<void>(
      standard.law(),
      [&](Exponential) {
        for (const double rate : candidates_near(1 / scale, 1 / scale, dtype))
          settings.push_back({{"rate", rate}});
      },
      [&](Uniform) { add_pairs(shift + scale, uniform_setting); },
      [&](Normal) { add_pairs(scale, normal_setting); },
      [&](TruncatedNormal) { add_pairs(scale, cut_at_two_deviations); }, [](DiscreteLaw auto) {});
  return settings;
}

}  // namespace

std::optional<Origin> recover_parameters(const Origin& standard, const Array& data, Scaling rough) {
  const int64_t count = std::min(kSample, data.size());
  const Array values = head_of(standard, count);
  const Scaling scaling = refined(refined(rough, values, data), values, data);

  const auto generator = generator_at(standard);
  const Bytes state = generator->save();
  std::optional<Origin> best;
  double best_score = 0;
  for (const Params& setting : settings_near(scaling, standard)) {
    Origin origin = standard;
    for (const auto& [name, value] : setting) origin.set(name, value);
    Extent extent;
    try {
      generator->restore(state);
      extent = common_extent(data, HostCall(*generator, origin.request).part(0, count),
                             term_size(origin));
    } catch (const InvalidArgument&) {
      continue;  // The profile does not take these parameters.
    }
    if (extent.length == count && extent.inexact == 0) return origin;
    // Where none is exact, a later one with more digits must be clearly better.
    const auto score = static_cast<double>(2 * extent.length - extent.inexact);
    if (score > 1.02 * best_score) std::tie(best, best_score) = std::tie(origin, score);
  }
  return best;
}

}  // namespace rngcheck::explain
