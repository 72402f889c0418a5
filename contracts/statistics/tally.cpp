#include "contracts/statistics/tally.hpp"

#include <algorithm>
#include <numeric>

#include "contracts/statistics/values.hpp"

namespace rngcheck::contracts {
namespace {

Picture histogram(const Cells& cells, std::span<const int64_t> counts, const std::string& group) {
  constexpr double kLeastShare = 0.019;
  const auto total = static_cast<double>(std::accumulate(counts.begin(), counts.end(), int64_t{0}));
  Picture picture{cat("Share of ", group, " in each range"), "value at the lower end of the range"};
  for (size_t cell = 0; cell < counts.size(); ++cell) {
    if (cell == 0 || picture.expected.back() >= kLeastShare || counts.size() <= 32) {
      const double first_edge = cells.edges.front().value;
      picture.x.push_back(cell > 0 ? cells.edges[cell - 1].value
                                   : (counts.size() == 2 ? 0 : first_edge));
      picture.observed.push_back(0);
      picture.expected.push_back(0);
    }
    picture.observed.back() += static_cast<double>(counts[cell]) / total;
    picture.expected.back() += cells.probability(cell);
  }
  return picture;
}

}  // namespace

Tally::Tally(Expected expectation, DType dtype, bool likeliest_first, uint64_t seed)
    : expectation_(std::move(expectation)),
      cells_(expectation_->cells(dtype)),
      finder_(cells_),
      quantile_of_(expectation_->quantiles(likeliest_first)),
      random_(seed),
      first_element_(cells_.count()),
      last_element_(cells_.count()),
      last_sixteenth_(cells_.count()) {
  lanes_.fill(Counts(cells_.count()));
}

void Tally::transform(int64_t first, std::span<double> values) {
  expectation_->prepare_for_cells(values);
  for (size_t i = 0; i < values.size() && quantile_of_; ++i) {
    // A random point within the drawn class's share of [0, 1) is uniform if the draws are right.
    values[i] = quantile_of_(first + i, values[i], static_cast<double>(random_() >> 11) * 0x1p-53);
  }
}

void Tally::add(const Array& output) {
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
  total_ += size;
}

std::vector<std::pair<std::string, Tally::Counts>> Tally::groups() const {
  std::vector<std::pair<std::string, Counts>> all;
  for (size_t modulus = 1; modulus <= lanes_.size(); modulus *= 2) {
    for (size_t remainder = 0; remainder < modulus; ++remainder) {
      Counts counts(cells_.count());
      for (size_t lane = remainder; lane < lanes_.size(); lane += modulus) {
        std::ranges::transform(counts, lanes_[lane], counts.begin(), std::plus{});
      }
      all.emplace_back(
          modulus == 1 ? "all elements" : cat("the elements at ", remainder, " modulo ", modulus),
          counts);
    }
  }
  all.emplace_back("each call's first element", first_element_);
  all.emplace_back("each call's last element", last_element_);
  all.emplace_back("each call's last sixteenth", last_sixteenth_);
  return all;
}

Tally::Verdict Tally::judge() const {
  const auto all = groups();
  Verdict verdict;
  for (const auto& [name, counts] : all) {
    for (const Misfit& misfit : {share_misfit(cells_, counts), moment_misfit(cells_, counts)}) {
      const double p_value = std::min(1.0, misfit.p_value * 2 * static_cast<double>(all.size()));
      if (std::pair(p_value, -misfit.surprise) >=
          std::pair(verdict.misfit.p_value, -verdict.misfit.surprise))
        continue;
      verdict = {{p_value, misfit.surprise, cat("among ", name, ", ", misfit.text)},
                 histogram(cells_, counts, name)};
    }
  }
  if (quantile_of_) {
    verdict.misfit.text +=
        " (a value is the draw's place in its row's running sum of probabilities)";
  }
  return verdict;
}

}  // namespace rngcheck::contracts
