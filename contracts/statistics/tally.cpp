#include "contracts/statistics/tally.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "contracts/calling/kept.hpp"
#include "contracts/statistics/values.hpp"

namespace rngcheck::contracts {

Tally::Tally(Expected expectation, DType dtype, bool likeliest_first, uint64_t seed)
    : expectation_(std::move(expectation)),
      cells_(expectation_->cells(dtype)),
      finder_(cells_),
      quantile_of_(expectation_->quantiles(likeliest_first)),
      random_(seed),
      first_element_(cells_.count()),
      last_element_(cells_.count()),
      last_sixteenth_(cells_.count()),
      classes_per_call_(expectation_->class_counts()),
      classes_(classes_per_call_.size()) {
  lanes_.fill(Counts(cells_.count()));
}

void Tally::transform(int64_t first, std::span<double> values) {
  if (expectation_->counts_as_mask()) {
    for (double& value : values) value = value != 0 ? 1 : 0;
  }
  for (size_t i = 0; i < values.size() && quantile_of_; ++i) {
    if (values[i] >= 0 && values[i] < static_cast<double>(classes_.size()))
      ++classes_[static_cast<size_t>(values[i])];
    // A random point within the drawn class's share of [0, 1) is uniform if the draws are right.
    values[i] = quantile_of_(first + i, values[i], static_cast<double>(random_() >> 11) * 0x1p-53);
  }
}

void Tally::add(std::span<const ArrayView> outputs) {
  const bool counts_on_gpu = std::ranges::all_of(outputs, &ArrayView::is_on_gpu) && !quantile_of_ &&
                             cells_.count() <= device::kMostCells;
  if (counts_on_gpu) count_on_gpu(outputs);
  for (const ArrayView& output : outputs) {
    if (!counts_on_gpu) output.is_on_gpu ? count_on_host(fetch(output)) : count_on_host(output);
    total_ += output.size();
    ++calls_;
  }
}

void Tally::count_on_gpu(std::span<const ArrayView> outputs) {
  using Rows = device::CellCounts;
  if (!edges_on_gpu_) {
    std::vector<double> edges(cells_.edges.size());
    std::ranges::transform(cells_.edges, edges.begin(), &Cells::Edge::value);
    edges_on_gpu_.emplace(edges);
  }
  const Rows found = device::count_cells(outputs, *edges_on_gpu_, expectation_->counts_as_mask());
  const auto add_row = [&](Counts& counts, int64_t row) {
    std::ranges::transform(counts, found.row(row), counts.begin(), std::plus{});
  };
  for (int64_t lane = 0; lane < device::kLanes; ++lane) add_row(lanes_.at(lane), lane);
  add_row(last_sixteenth_, Rows::last_sixteenth);
  add_row(first_element_, Rows::first_element);
  add_row(last_element_, Rows::last_element);
}

void Tally::count_on_host(ArrayView output) {
  const int64_t size = output.size();
  const int64_t tail_from = size - size / 16;
  std::vector<double> values;
  std::vector<uint32_t> cells;
  for_each_run(output, [&](int64_t first, std::span<const double> run) {
    const int64_t count = std::ssize(run);
    values.assign(run.begin(), run.end());
    cells.resize(count);
    transform(first, values);
    finder_.find(values, cells);
    for (int64_t i = 0; i < count; ++i) ++lanes_[(first + i) % lanes_.size()][cells[i]];
    for (int64_t i = std::max<int64_t>(tail_from - first, 0); i < count; ++i)
      ++last_sixteenth_[cells[i]];
    if (first == 0) ++first_element_[cells.front()];
    if (first + count == size) ++last_element_[cells.back()];
  });
}

std::vector<Tally::Group> Tally::groups() const {
  std::vector<Group> all;
  for (int64_t modulus = 1; modulus <= std::ssize(lanes_); modulus *= 2) {
    for (int64_t remainder = 0; remainder < modulus; ++remainder) {
      Counts counts(cells_.count());
      for (int64_t lane = remainder; lane < std::ssize(lanes_); lane += modulus) {
        std::ranges::transform(counts, lanes_[lane], counts.begin(), std::plus{});
      }
      all.push_back(
          {modulus == 1 ? "all elements" : cat("the elements at ", remainder, " modulo ", modulus),
           counts, remainder, modulus});
    }
  }
  const int64_t size = std::max<int64_t>(total_ / std::max<int64_t>(calls_, 1), 1);
  all.push_back({"each call's first element", first_element_, 0, size});
  all.push_back({"each call's last element", last_element_, -1, 1});
  all.push_back({"each call's last sixteenth", last_sixteenth_, -(size / 16), 1});
  return all;
}

std::vector<std::vector<int64_t>> Tally::counts() const {
  std::vector<Counts> all;
  std::ranges::transform(groups(), std::back_inserter(all), &Group::counts);
  return all;
}

Tally::Verdict Tally::judge() const {
  const std::vector<Group> all = groups();
  Verdict verdict;
  const Group* worst = nullptr;
  for (const Group& group : all) {
    for (Misfit misfit :
         {share_misfit(cells_, group.counts), moment_misfit(cells_, group.counts)}) {
      misfit.p_value = std::min(1.0, misfit.p_value * 2 * static_cast<double>(all.size()));
      if (misfit.p_value == 1 || std::pair(misfit.p_value, -misfit.surprise) >=
                                     std::pair(verdict.misfit.p_value, -verdict.misfit.surprise))
        continue;
      verdict.misfit = std::move(misfit);
      worst = &group;
    }
  }
  if (worst == nullptr) return verdict;
  Misfit& misfit = verdict.misfit;
  misfit.text = cat("among ", worst->name, ", ", misfit.text);
  verdict.is_of_all = worst == all.data();
  verdict.picture = histogram(cells_, worst->counts, worst->name);
  verdict.table = cell_table(cells_, worst->counts);
  // A moment that is off shows in some count too, if less sharply.
  if (!misfit.miscount) misfit.miscount = share_misfit(cells_, worst->counts).miscount;
  if (misfit.miscount) {
    misfit.miscount->start = worst->start;
    misfit.miscount->step = worst->step;
  }
  if (quantile_of_) {
    misfit.text += " (a value is the draw's place in its row's running sum of probabilities)";
  }
  return verdict;
}

ClassCounts Tally::by_class() const {
  std::vector<double> expected = classes_per_call_;
  for (double& count : expected) count *= static_cast<double>(calls_);
  return class_table(classes_, expected);
}

}  // namespace rngcheck::contracts
