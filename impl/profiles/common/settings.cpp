#include "impl/profiles/common/settings.hpp"

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "impl/base/names.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

void require_finite(const Request& request, DType type, double value) {
  if (std::isfinite(nearest_in(type, value))) return;
  std::vector<std::string> settings;
  for (const auto& [name, given] : request.params) {
    settings.push_back(cat(name, '=', param_text(given)));
  }
  refuse(request.op, " with ", join(settings), " overflows ", type, "; use smaller numbers");
}

double finite_setting(const Request& request, std::string_view name, DType type) {
  const double value = real_param(request.params, name);
  require_finite(request, type, value);
  return nearest_in(type, value);
}

}  // namespace

double nearest_in(DType dtype, double value) {
  const DType working = working_type(dtype);
  return value_of(dtype, bits_of(dtype, value_of(working, bits_of(working, value))));
}

void require_finite_output(const Request& request, double extreme) {
  require_finite(request, request.dtype, extreme);
}

Interval interval_setting(const Request& request, DType bounds_type, DType span_type) {
  const double low = finite_setting(request, "low", bounds_type);
  const double high = finite_setting(request, "high", bounds_type);
  require_finite_output(request, low);
  require_finite_output(request, high);
  if (nearest_in(request.dtype, low) >= nearest_in(request.dtype, high)) {
    refuse("the range from ", real_param(request.params, "low"), " to ",
           real_param(request.params, "high"),
           " is empty once its bounds are rounded; high must be above low");
  }
  const double span = nearest_in(span_type, high - low);
  require_finite_output(request, low + span);
  return {low, high, span};
}

ScaledNormal normal_setting(const Request& request, DType type) {
  const double deviation = real_param(request.params, "std");
  if (deviation < 0) refuse("std must be 0 or more, not ", deviation);
  const ScaledNormal normal{finite_setting(request, "mean", type),
                            finite_setting(request, "std", type)};
  // The radius of Box-Muller at the least uniform, 2^-54 or 2^-33.
  const double most_deviations = request.dtype == DType::f64 ? 8.66 : 6.77;
  require_finite_output(request, std::abs(normal.mean) + most_deviations * normal.std);
  return normal;
}

double probability_setting(const Request& request) {
  const double p = real_param(request.params, "p");
  if (p < 0 || p > 1) refuse("p must be from 0 to 1, not ", p);
  return p;
}

bool flag_setting(const Request& request, std::string_view name) {
  const int64_t value = integer_param(request.params, name);
  if (value != 0 && value != 1) refuse(name, " must be 0 or 1, not ", value);
  return value == 1;
}

bool is_second_choice(const Request& request, std::string_view name, const std::string& first,
                      const std::string& second) {
  const std::string& word = word_param(request.params, name);
  return index_of_name(name, word, {first, second}) == 1;
}

}  // namespace rngcheck::detail
