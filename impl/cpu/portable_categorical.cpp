// First the groups of all rows are summed, and then each row reads the one group that it draws.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "impl/base/categorical_backends.hpp"
#include "impl/cpu/sampling_simd.hpp"
#include "impl/cpu/shares.hpp"

namespace rngcheck::cpu {
namespace {

using detail::GroupSum;
using detail::kClassesPerGroup;
using detail::Lottery;

static_assert(kClassesPerGroup <= kChunkSize);

class Groups {
 public:
  explicit Groups(const Lottery& lottery) : view_(lottery.weights), classes_(lottery.classes()) {}

  /// Valid until the next read.
  std::span<const float> read(int64_t row, int64_t group) {
    const int64_t first = group * kClassesPerGroup;
    const Chunk chunk{row * classes_ + first, std::min(kClassesPerGroup, classes_ - first)};
    return {static_cast<const float*>(view_.read(chunk)), static_cast<size_t>(chunk.count)};
  }

 private:
  WorkingView view_;
  int64_t classes_;
};

int64_t holder_of(__uint128_t ticket, const auto& tickets_of) {
  for (int64_t index = 0;; ++index) {
    const uint64_t held = tickets_of(index);
    if (ticket < held) return index;
    ticket -= held;
  }
}

int32_t top_of(std::span<const GroupSum> sums) {
  return std::ranges::max(sums, {}, &GroupSum::top).top;
}

template <class Scale>
void validate_row(const Lottery& lottery, int64_t row, std::span<const GroupSum> sums) {
  const int32_t top = top_of(sums);
  if (top == Scale::rank(Scale::kNothing)) lottery.refuse_empty_row(row);
  if (top < detail::kBadRank) return;
  Groups groups(lottery);
  for (int64_t group = 0;; ++group) {
    int64_t index = group * kClassesPerGroup;
    for (const float value : groups.read(row, group)) {
      if (Scale::rank(value) >= detail::kBadRank) lottery.refuse_class(row, index, value);
      ++index;
    }
  }
}

template <class Scale>
int64_t draw_class(Groups& groups, int64_t row, std::span<const GroupSum> sums, Position start) {
  std::array<uint32_t, kWordsPerBlock> words;
  generate_words(start, words.size(), words.data());
  const Scale row_scale(top_of(sums));
  __uint128_t total = 0;
  for (const GroupSum& sum : sums) total += sum.tickets_on(row_scale);
  const int64_t group = holder_of(detail::winning_ticket(words[0], words[1], total),
                                  [&](int64_t i) { return sums[i].tickets_on(row_scale); });
  const Scale scale(sums[group].top);
  const std::span<const float> values = groups.read(row, group);
  return group * kClassesPerGroup +
         holder_of(detail::winning_ticket(words[2], words[3], sums[group].tickets),
                   [&](int64_t i) { return detail::tickets_at(scale.level(values[i])); });
}

template <class Scale>
void draw_on(const Lottery& lottery, std::span<int64_t> drawn, int workers) {
  const int64_t per_row = (lottery.classes() - 1) / kClassesPerGroup + 1;
  const int64_t cost = std::min(lottery.classes(), kClassesPerGroup);
  std::vector<GroupSum> sums(lottery.rows() * per_row);
  share_out(std::ssize(sums), cost, workers, [&](Share share) {
    Groups groups(lottery);
    for (int64_t i = share.begin; i < share.end; ++i) {
      const std::span<const float> values = groups.read(i / per_row, i % per_row);
      sums[i] = sum_group(lottery.logits, values.data(), values.size());
    }
  });
  const auto sums_of = [&](int64_t row) { return std::span(sums).subspan(row * per_row, per_row); };
  for (int64_t row = 0; row < lottery.rows(); ++row)
    validate_row<Scale>(lottery, row, sums_of(row));

  const detail::RowNumbers seeds(lottery.seeds);
  const detail::RowNumbers offsets(lottery.offsets);
  share_out(lottery.rows(), cost + per_row, workers, [&](Share share) {
    Groups groups(lottery);
    for (int64_t row = share.begin; row < share.end; ++row) {
      drawn[row] = draw_class<Scale>(groups, row, sums_of(row),
                                     detail::row_position(seeds[row], offsets[row]));
    }
  });
}

}  // namespace

void draw_classes(const Lottery& lottery, std::span<int64_t> drawn, int workers) {
  (lottery.logits ? draw_on<detail::LogitScale> : draw_on<detail::WeightScale>)(lottery, drawn,
                                                                                workers);
}

}  // namespace rngcheck::cpu
