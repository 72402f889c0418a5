// Whether repeated roundings of the same inputs have only two values each, and no bias.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "contracts/model/array.hpp"
#include "contracts/statistics/group_fit.hpp"

namespace rngcheck::contracts {

/// The first calls show each element's neighbours. The later ones are independent of that, and are
/// counted.
class RoundingTally {
 public:
  /// `finest` is from an earlier tally, for inputs that may all be exact.
  explicit RoundingTally(Array input, double finest = INFINITY);

  void learn(const Array& output);
  void count(const Array& output);
  std::optional<Failure> judge(double alpha);

  // After `judge`.
  /// The least gap between two neighbours, as a share of their size.
  double finest() const { return finest_; }
  /// The elements that could have shown a bias.
  int64_t informative() const { return informative_; }
  /// Those that lie beyond every output, and so were not judged.
  int64_t saturated() const { return saturated_; }

 private:
  /// The values seen on one side of an input.
  struct Side {
    /// The nearest while learning.
    double learnt = NAN;
    double nearest = NAN;
    double furthest = NAN;
    int32_t hits = 0;
    int32_t strays = 0;

    bool is_learnt() const { return !std::isnan(learnt); }
  };
  struct Element {
    double input = 0;
    Side below;
    Side above;
    bool is_exact = false;
    bool gave_nan = false;

    bool has_both() const { return !is_exact && below.is_learnt() && above.is_learnt(); }
    double gap() const { return above.learnt - below.learnt; }
  };
  class Groups;

  void see(const Array& output, bool is_counted);
  void learn_grid();
  bool is_judged(const Element& element) const;
  /// At least the distance between the one neighbour that was seen and the other.
  double widest_gap(const Element& element, double seen) const;
  std::optional<Failure> find_third_value() const;
  void test_strays(WorstFit& worst) const;
  void test_bias(WorstFit& worst);
  std::string story_of(int64_t index) const;
  double arithmetic_slack() const;

  Array input_;
  std::vector<Element> elements_;
  double calls_ = 0;
  double finest_;
  int64_t informative_ = 0;
  int64_t saturated_ = 0;
  /// Every finite value seen while learning, in order.
  std::vector<double> grid_;
  /// No element steps over a value of another's, as those with a scale for each block do.
  bool is_one_grid_ = true;
  /// By the size of the input: the widest gap of any element up to that size.
  std::vector<std::pair<double, double>> gaps_;
};

}  // namespace rngcheck::contracts
