#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "contracts/device/values.hpp"
#include "contracts/model/expectation.hpp"
#include "contracts/model/failure.hpp"
#include "contracts/statistics/count_table.hpp"
#include "contracts/statistics/fit.hpp"

namespace rngcheck::contracts {

/// Counts outputs into the cells of their expected distribution, overall and by position.
class Tally {
 public:
  /// `likeliest_first` ranks a categorical's classes by their probability, not their index. That
  /// lines up a wrong temperature across rows, as index order lines up a bias to low indices.
  Tally(Expected expectation, DType dtype, bool likeliest_first, uint64_t seed);

  void add(ArrayView output) { add({&output, 1}); }
  /// Of one call or more, with one wait for the GPU.
  void add(std::span<const ArrayView> outputs);
  int64_t total() const { return total_; }

  struct Verdict {
    Misfit misfit;
    /// The misfit is among all elements, not one group of positions.
    bool is_of_all = true;
    Picture picture;
    std::string table;
  };
  /// By cell, for each group of positions.
  std::vector<std::vector<int64_t>> counts() const;
  /// The worst fit of any group of positions, with its p-value corrected for all of them.
  Verdict judge() const;
  /// Only for a categorical.
  ClassCounts by_class() const;

 private:
  using Counts = std::vector<int64_t>;

  /// The elements [start::step] of each call.
  struct Group {
    std::string name;
    Counts counts;
    int64_t start;
    int64_t step;
  };

  void count_on_host(ArrayView output);
  void count_on_gpu(std::span<const ArrayView> outputs);
  /// Turns a run of outputs into the values that the cells are for.
  void transform(int64_t first, std::span<double> values);
  std::vector<Group> groups() const;

  Expected expectation_;
  Cells cells_;
  CellFinder finder_;
  std::optional<device::Buffer<double>> edges_on_gpu_;
  QuantileOf quantile_of_;
  std::mt19937_64 random_;

  int64_t total_ = 0;
  int64_t calls_ = 0;
  std::array<Counts, device::kLanes> lanes_;
  Counts first_element_;
  Counts last_element_;
  Counts last_sixteenth_;
  std::vector<double> classes_per_call_;
  Counts classes_;
};

}  // namespace rngcheck::contracts
