#include "contracts/statistics/count_table.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

struct Row {
  std::string label;
  int64_t seen = 0;
  double expected = 0;

  double deviation() const {
    return std::abs(static_cast<double>(seen) - expected) / std::sqrt(expected + 1);
  }
};

std::string table_of(const std::string& heading, const std::vector<Row>& rows) {
  size_t width = heading.size();
  for (const Row& row : rows) width = std::max(width, row.label.size());
  const auto line = [&](std::string label, const std::string& seen, const std::string& expected) {
    constexpr size_t kColumn = 12;
    label.resize(width, ' ');
    for (const std::string& number : {seen, expected})
      label += std::string(kColumn - std::min(number.size(), kColumn - 1), ' ') + number;
    return label;
  };
  std::string table = line(heading, "observed", "expected");
  for (const Row& row : rows)
    table += '\n' + line(row.label, cat(row.seen), count_text(row.expected));
  return table;
}

double total_of(std::span<const int64_t> counts) {
  return static_cast<double>(std::accumulate(counts.begin(), counts.end(), int64_t{0}));
}

std::string label_of(const Cells& cells, size_t first, size_t end) {
  if (cells.edges.size() == 1 && cells.edges.front().value == 0.5)
    return first == 0 ? "0" : "not 0";
  if (end == cells.count())
    return first == 0 ? "any" : cat(edge_text(cells, cells.edges[first - 1].value, 4), " or more");
  const std::string high = edge_text(cells, cells.edges[end - 1].value, 4);
  if (first == 0) return cat("below ", high);
  return cat('[', edge_text(cells, cells.edges[first - 1].value, 4), ", ", high, ')');
}

}  // namespace

std::string edge_text(const Cells& cells, double edge, int digits) {
  const double span = cells.edges.back().value - cells.edges.front().value;
  const double shared = span > 0 ? std::floor(std::log10(std::max(std::abs(edge) / span, 1.0))) : 0;
  return rounded(edge, std::min(digits + static_cast<int>(shared), 17));
}

std::string count_text(double expected) {
  return expected >= 100 ? cat(std::llround(expected)) : rounded(expected, 3);
}

int64_t repeats_to_show(double count, double expected_share, double total) {
  constexpr double kDeviations = 10;
  const double share = count / total;
  const double variance = std::max(share * (1 - share), expected_share * (1 - expected_share));
  const double needed = variance * std::pow(kDeviations / (share - expected_share), 2);
  return needed > total ? std::llround(std::min(std::ceil(needed / total), 100.0)) : 1;
}

Picture histogram(const Cells& cells, std::span<const int64_t> counts, const std::string& group) {
  constexpr double kLeastShare = 0.019;
  const double total = total_of(counts);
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

std::string cell_table(const Cells& cells, std::span<const int64_t> counts) {
  const double total = total_of(counts);
  // Each tail has a row, and what lies between them a row for each sixth.
  const auto row_of = [&](size_t cell) -> int64_t {
    if (counts.size() <= 10) return static_cast<int64_t>(cell);
    const double middle =
        (cell > 0 ? cells.edges[cell - 1].below : 0) + cells.probability(cell) / 2;
    if (middle < 1e-3 || middle > 1 - 1e-3) return middle < 0.5 ? -1 : 6;
    return static_cast<int64_t>(6 * middle);
  };
  std::vector<Row> rows;
  for (size_t first = 0, end = 0; first < counts.size(); first = end) {
    Row& row = rows.emplace_back();
    for (; end < counts.size() && row_of(end) == row_of(first); ++end) {
      row.seen += counts[end];
      row.expected += cells.probability(end) * total;
    }
    row.label = label_of(cells, first, end);
  }
  return table_of("value", rows);
}

ClassCounts class_table(std::span<const int64_t> counts, std::span<const double> expected) {
  constexpr size_t kMostRows = 12;
  constexpr size_t kMostBars = 64;
  constexpr double kTailShare = 2e-3;
  const double total = total_of(counts);
  const auto row_of = [&](size_t i) { return Row{"", counts[i], expected[i]}; };
  std::vector<size_t> order(counts.size());
  std::iota(order.begin(), order.end(), 0);

  Row tail;
  size_t in_tail = 0;
  std::ranges::stable_sort(order, {}, [&](size_t i) { return expected[i]; });
  while (counts.size() > kMostRows &&
         tail.expected + expected[order[in_tail]] <= kTailShare * total) {
    tail.seen += counts[order[in_tail]];
    tail.expected += expected[order[in_tail++]];
  }
  tail.label = cat("the ", in_tail, " least likely");

  const std::span head = std::span(order).subspan(in_tail);
  std::ranges::stable_sort(head, std::greater{}, [&](size_t i) { return row_of(i).deviation(); });
  const size_t worst = head.front();
  const size_t listed = head.size() <= kMostRows ? head.size() : kMostRows / 2;
  std::ranges::sort(head.first(listed));
  std::vector<Row> rows;
  for (const size_t i : head) {
    if (rows.size() <= listed)
      rows.push_back({rows.size() < listed ? cat(i) : cat(head.size() - listed, " others")});
    rows.back().seen += counts[i];
    rows.back().expected += expected[i];
  }
  if (in_tail > 0) rows.push_back(tail);

  const auto index = static_cast<double>(worst);
  ClassCounts result{
      .table = table_of("category", rows),
      .worst = {.low = index, .high = index + 1, .expected_share = expected[worst] / total},
      .tail_is_worst = tail.deviation() > std::max(row_of(worst).deviation(), 4.0)};
  result.worst.repeats =
      repeats_to_show(static_cast<double>(counts[worst]), result.worst.expected_share, total);
  if (counts.size() > kMostBars) return result;
  Picture& picture = result.picture.emplace(Picture{"Share of each category", "category"});
  for (size_t i = 0; i < counts.size(); ++i) {
    picture.x.push_back(static_cast<double>(i));
    picture.observed.push_back(static_cast<double>(counts[i]) / total);
    picture.expected.push_back(expected[i] / total);
  }
  return result;
}

}  // namespace rngcheck::contracts
