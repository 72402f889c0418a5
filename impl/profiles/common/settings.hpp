// A request's parameters, rounded as a framework rounds them. Each function refuses bad values,
// and needs the default floating-point environment.
#pragma once

#include <string>
#include <string_view>

#include "impl/base/grid_spec.hpp"
#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

inline DType working_type(DType dtype) { return dtype == DType::f64 ? dtype : DType::f32; }

/// The nearest value of a float dtype. The 16-bit ones are reached through f32.
double nearest_in(DType dtype, double value);

/// Refuses unless the output's dtype can hold `extreme`.
void require_finite_output(const Request& request, double extreme);

struct Interval {
  double low, high, span;
};

/// `low` and `high` as values of `bounds_type`, and their difference as one of `span_type`.
Interval interval_setting(const Request& request, DType bounds_type, DType span_type);

/// `mean` and `std` as values of `type`.
ScaledNormal normal_setting(const Request& request, DType type);

/// `p`
double probability_setting(const Request& request);

/// A parameter that is 0 or 1.
bool flag_setting(const Request& request, std::string_view name);

/// Whether a parameter that must be one of two words is the second.
bool is_second_choice(const Request& request, std::string_view name, const std::string& first,
                      const std::string& second);

}  // namespace rngcheck::detail
