// What an audit may expect of an output. Each law in contracts/laws/ is one of these.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "contracts/model/array.hpp"
#include "contracts/model/cells.hpp"
#include "contracts/model/failure.hpp"

namespace rngcheck::contracts {

struct Outlier {
  int64_t index;
  /// What the element should have been, such as "in [0, 1)".
  std::string allowed;
  /// If the law can tell.
  std::string cause;
};

/// The share of elements that differ from their likeliest value.
struct Rarity {
  double expected = 1;
  /// With the slack that a sound kernel has.
  double least = 0;
};

/// The point of [0, 1) that is `fraction` of the way through the share that `value` has in the
/// distribution of element `index`.
using QuantileOf = std::function<double(int64_t index, double value, double fraction)>;

/// Calls of one trial, for a law that judges them itself.
struct Draws {
  /// The output under a fresh seed, valid until the next.
  std::function<const Array&()> next;
  /// Gives the later calls another input 0. Empty if that cannot be done.
  std::function<void(const Array&)> replace_input;
  int64_t calls = 0;
  uint64_t seed = 0;
  double alpha = 0;
  std::set<std::string> notes;
};

/// How a fit is judged, and so which calls it takes.
enum class Judging {
  /// `distribution` counts the elements into the law's cells. With the others, the law does it.
  by_cells,
  /// Each element by its own distribution function, which is slow.
  by_element,
  /// The last axis as a whole.
  by_row,
  /// Each element over many calls.
  by_repetition,
};

class Expectation {
 public:
  Expectation(std::string law, Params values) : name(std::move(law)), params(std::move(values)) {}
  virtual ~Expectation() = default;

  const std::string name;
  const Params params;

  /// The first element that the law gives no chance.
  virtual std::optional<Outlier> first_outside(const Array& output) const = 0;
  /// Also an element so far out that values as unlikely have less than `chance` between them.
  virtual std::optional<Outlier> first_unlikely(const Array& output, double /*chance*/) const {
    return first_outside(output);
  }
  virtual Rarity rarity(DType dtype) const;
  /// At least the chance of any one value.
  virtual double likeliest_chance(DType /*dtype*/) const { return 1; }
  virtual Judging judging() const { return Judging::by_cells; }
  /// Unless it is judged by cells. Throws TooLittleData.
  virtual std::optional<Failure> judge(Draws& draws) const;
  /// What `distribution` counts an output of this dtype into.
  virtual Cells cells(DType dtype) const;
  /// How many values a quick audit judges.
  virtual int64_t quick_volume() const { return 1 << 15; }
  /// What the tests of dependence should see in place of the output: values that are independent
  /// under the law, and follow the random numbers. If there are several ways, `turn` picks one.
  virtual std::optional<Array> noise(const Array& /*output*/, uint64_t /*turn*/) const {
    return std::nullopt;
  }
  /// The longest last axis that can follow it.
  virtual int64_t most_picks() const { return INT64_MAX; }
  /// It is made for the output as it is cut down along its shared axes, and fits no other shape.
  virtual bool is_tied_to_places() const { return varies_by_position(); }
  /// Its cells are for a mask: 0 where the element is, and else 1.
  virtual bool counts_as_mask() const { return false; }
  /// All elements are judged alike, and as they are. Such a law has no `noise`, and allows an
  /// output just if it allows the `device::extremes` of that.
  bool is_same_everywhere() const {
    return judging() == Judging::by_cells && !varies_by_position();
  }

  /// Refuses a dtype that cannot follow the law.
  virtual void validate(DType /*dtype*/) const {}
  /// The support is known only if input 0 holds ones.
  virtual bool scales_its_input() const { return false; }
  /// The cells cannot see gaps between its integers, and the low bits are uniform to within the
  /// cells' slack.
  virtual bool is_wide_range_of_integers() const { return false; }

  /// Each element has a distribution of its own. The cells are then for its quantile in that.
  virtual bool varies_by_position() const { return false; }
  /// Only if it does. The values are laid out in their own order, or else the likeliest first.
  virtual QuantileOf quantiles(bool /*likeliest_first*/) const { return {}; }
  /// Only if it does: how often one call is expected to draw each class.
  virtual std::vector<double> class_counts() const { return {}; }
};

/// Null if nothing is expected.
using Expected = std::shared_ptr<const Expectation>;

}  // namespace rngcheck::contracts
