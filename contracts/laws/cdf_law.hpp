// What the laws that are given by their distribution function share.
#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "contracts/laws/law_form.hpp"
#include "contracts/statistics/cdf_cells.hpp"

namespace rngcheck::contracts {

struct Support {
  /// Inclusive, since a sound kernel may round to them.
  double low = -INFINITY;
  double high = INFINITY;
  bool is_discrete = false;
};

class CdfLaw : public Expectation {
 public:
  using Expectation::Expectation;

  std::optional<Outlier> first_outside(const Array& output) const override;
  std::optional<Outlier> first_unlikely(const Array& output, double chance) const override;
  Cells cells(DType dtype) const override;
  int64_t quick_volume() const override { return 1 << 20; }
  void validate(DType dtype) const override;

 protected:
  virtual Support support() const = 0;
  virtual Leeway leeway(DType /*dtype*/) const { return {}; }
  /// The chance of `value` or less, for a value in the support and below its end.
  virtual double cdf(double value) const = 0;
  /// For any values.
  virtual std::vector<double> cdf_of_all(std::vector<double> values) const;
  /// At least the chance of `value` or less, and of `value` or more, for one in the support. They
  /// are 1 near an end that a single extreme uniform rightly reaches.
  virtual double lower_tail(double value) const { return cdf(value); }
  virtual double upper_tail(double value) const = 0;

 private:
  bool may_overflow(DType dtype, double sign) const;

  mutable std::mutex mutex_;
  mutable std::map<DType, Cells> cells_;
};

/// A sum of many rare events or coin flips.
class CountLaw : public CdfLaw {
 public:
  using CdfLaw::CdfLaw;

  /// Then the low bits are uniform to within 1e-100.
  bool is_wide_range_of_integers() const override { return variance() >= 1 << 10; }
  double likeliest_chance(DType dtype) const override;

 protected:
  virtual double mean() const = 0;
  virtual double variance() const = 0;
  virtual double third_moment() const = 0;
  /// The chance of `count` or less, and of more. Neither is asked far out, or of a wide law.
  virtual double at_most(double count) const = 0;
  virtual double more_than(double count) const = 0;

  double cdf(double value) const override;
  double lower_tail(double value) const override;
  double upper_tail(double value) const override;
};

/// Refuses a value whose counts a double cannot hold.
void require_countable(double value, std::string_view name);

}  // namespace rngcheck::contracts
