#include "contracts/checks/batches.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "contracts/model/slices.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

using Slots = std::vector<int64_t>;

/// Some of the trial's rows, in another order or company.
struct Batch {
  std::string how;
  Slots slots;
  /// The rows from here on are only company, under other seeds and offsets.
  size_t compared = SIZE_MAX;
};

class Batches {
 public:
  Batches(Context& context, const Trial& trial)
      : context_(context),
        trial_(trial),
        random_(trial.seed),
        advance_(context.subject().advance(trial)) {
    for (int64_t index = 0; index < trial.shape.front(); ++index) {
      Row row = fresh_row(index);
      // Requests often come with the same seed, at the same step or another.
      if (index % 4 == 3) row.seed = rows_.back().seed;
      if (index % 8 == 3) row.offset = rows_.back().offset;
      rows_.push_back(row);
    }
  }

  std::optional<Failure> check() {
    const std::vector<Array> whole = run(rows_);
    for (Batch& batch : others()) {
      try {
        if (auto failure = compare(whole, batch)) return failure;
      } catch (const Declined&) {
        context_.notes.insert("some batches were declined");
      }
    }
    if (!has_compared_) throw Declined("it takes no other batch");
    return std::nullopt;
  }

 private:
  Row fresh_row(int64_t index) {
    const SubjectInfo& info = context_.info();
    const uint64_t room = (UINT64_MAX >> (65 - info.offset_bits)) / std::max<uint64_t>(advance_, 1);
    return {index, random_() >> (64 - info.seed_bits),
            random_() % std::clamp<uint64_t>(room, 1, 64) * advance_};
  }

  std::vector<Array> run(const std::vector<Row>& rows) const {
    context_.target.keep_time();
    return context_.subject().run_rows(context_.target, trial_, rows);
  }

  Slots picked(int64_t count) {
    Slots slots(count);
    for (int64_t& slot : slots) slot = static_cast<int64_t>(random_() % rows_.size());
    return slots;
  }

  std::vector<Batch> others() {
    const int64_t count = std::ssize(rows_);
    Slots reversed(count);
    for (int64_t slot = 0; slot < count; ++slot) reversed[slot] = count - 1 - slot;
    std::vector<Batch> all = {{"alone", {count - 1}}, {"alone", {0}}};
    for (const int64_t slot : picked(6)) all.push_back({"alone", {slot}});
    all.push_back({"with the batch in reverse", reversed});
    all.push_back({"in a smaller batch", picked(count / 2 + 1)});
    all.push_back({"in a larger batch", picked(2 * count + 1)});
    std::ranges::reverse(reversed);
    all.push_back({"while other rows change", reversed, static_cast<size_t>(count + 1) / 2});
    return all;
  }

  std::optional<Failure> compare(const std::vector<Array>& whole, Batch& batch) {
    batch.compared = std::min(batch.compared, batch.slots.size());
    // Rows can be taken from inputs of one fixed size in any number.
    const Axis& axis = context_.info().shapes.axis(0);
    if (!context_.info().holds_inputs || axis.choices.size() != 1)
      batch.slots.resize(axis.fit(std::ssize(batch.slots)));
    batch.compared = std::min(batch.compared, batch.slots.size());
    std::vector<Row> rows;
    for (const int64_t slot : batch.slots)
      rows.push_back(rows.size() < batch.compared ? rows_[slot] : fresh_row(slot));
    const std::vector<Array> found = run(rows);
    has_compared_ = true;
    for (size_t output = 0; output < whole.size(); ++output) {
      if (!has_rows(whole[output], rows_) || !has_rows(found[output], rows)) continue;
      for (int64_t slot = 0; std::cmp_less(slot, batch.compared); ++slot) {
        const auto difference = first_difference(take_rows(whole[output], Slots{batch.slots[slot]}),
                                                 take_rows(found[output], Slots{slot}));
        if (difference) return failure_of(whole, batch, rows[slot], slot, *difference);
      }
    }
    return std::nullopt;
  }

  static bool has_rows(const Array& output, const std::vector<Row>& rows) {
    return !output.operand.shape.empty() && output.operand.shape.front() == std::ssize(rows);
  }

  Failure failure_of(const std::vector<Array>& whole, const Batch& batch, const Row& row,
                     int64_t slot, const Difference& difference) const {
    if (first_difference(whole, run(rows_)))
      throw NotCovered("its output is not repeatable; see determinism");
    return {cat("row ", row.index, " of ", rows_.size(), ", with seed ", row.seed, " and offset ",
                row.offset, ", differs ", batch.how, " (slot ", slot, " of ", batch.slots.size(),
                "): as a row of its own, ", difference.text),
            "the row's slot, the batch's size or another row's seed or offset reaches the counter"};
  }

  Context& context_;
  const Trial& trial_;
  std::mt19937_64 random_;
  uint64_t advance_;
  std::vector<Row> rows_;
  bool has_compared_ = false;
};

}  // namespace

std::vector<Trial> batch_trials(Context& context, TrialPlanner& planner) {
  const Sizes larger =
      context.effort == Effort::quick ? Sizes{} : Sizes{4099, 1 << 14, 70001, 1 << 18};
  std::vector<Trial> trials;
  for (const int64_t n : Sizes{2, 3, 7, 8, 33, 64, 257, 1027} + larger) {
    Trial trial = planner.plain(n);
    trial.inputs = Inputs::plain;
    trial.experiment.kind = Experiment::Kind::rows;
    trials.push_back(trial);
    // With long rows, those sizes are all a row or two.
    if (trial.shape.size() == 1 || n > 1027) continue;
    trial.shape.front() = context.info().shapes.axis(0).fit(n);
    if (trial.size() < 1 << 24) trials.push_back(trial);
  }
  return trials;
}

std::optional<Failure> check_batches(Context& context, const Trial& trial) {
  if (trial.shape.front() == 0) throw DoesNotApply("there are too few elements to compare");
  return Batches(context, trial).check();
}

}  // namespace rngcheck::contracts
