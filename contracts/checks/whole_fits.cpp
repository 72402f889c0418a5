#include "contracts/checks/whole_fits.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "contracts/calling/observer.hpp"

namespace rngcheck::contracts {
namespace {

class WholePlan {
 public:
  WholePlan(Context& context, TrialPlanner& planner, int output)
      : planner_(planner),
        shapes_(context.info().shapes),
        output_(output),
        is_quick_(context.effort == Effort::quick),
        doublings_((context.effort == Effort::thorough ? 3 : 0) + std::min(context.round, 6)) {}

  void by_row() {
    // Every arrangement of a short row has to come many times.
    const int64_t rows = is_quick_ ? 1 << 11 : 1 << 13;
    for (const int64_t length : {2, 3, 4, 5, 6, 8, 17, 64}) {
      Shape shape = shapes_.near(length);
      if (shape.size() > 1) {
        shape.back() = shapes_.axes.back().fit(length);
        shape.front() = shapes_.axes.front().fit(67);
      }
      add(shape, rows * 8 * length, rows);
    }
    for (const int64_t n : {257, 1024, 4099, 1 << 14}) add(n, is_quick_ ? 1 << 18 : 1 << 20, rows);
    for (const int64_t n : planner_.large_sizes(6)) add(n, 1 << 20, 4);
  }

  void by_repetition() {
    // Many calls of a few elements show the bias of one, such as the last.
    for (const int64_t n : is_quick_ ? Sizes{7, 67} : Sizes{1, 7, 13, 67}) add(n, 1 << 20, 2048);
    add(4099, is_quick_ ? 1 << 20 : 1 << 23, 2048);
    add(is_quick_ ? 1 << 14 : 1 << 16, is_quick_ ? 1 << 20 : 1 << 24, 2048);
    if (!is_quick_) add((1 << 20) + 3, 1 << 24, 24);
  }

  void by_element() {
    add(7, 1 << 11, 256);
    add(planner_.times_informative(8, output_) + 4, is_quick_ ? 1 << 18 : 1 << 21, 4096);
    for (const int64_t n : planner_.large_sizes(16)) add(std::min<int64_t>(n, 1 << 20), 1, 1);
  }

  std::vector<Trial> trials;

 private:
  void add(int64_t n, int64_t volume, int64_t most_calls) {
    add(shapes_.near(n), volume, most_calls);
  }

  void add(const Shape& shape, int64_t volume, int64_t most_calls) {
    Trial trial = planner_.plain(1, output_);
    trial.shape = shape;
    const int64_t calls =
        std::clamp<int64_t>(volume / std::max<int64_t>(trial.size(), 1), 1, most_calls);
    trial.experiment = {Experiment::Kind::calls, static_cast<uint64_t>(calls << doublings_)};
    // A subject with few shapes gets each once, with the most calls.
    const auto same = std::ranges::find(trials, shape, &Trial::shape);
    if (same == trials.end()) {
      trials.push_back(trial);
    } else {
      same->experiment.amount = std::max(same->experiment.amount, trial.experiment.amount);
    }
  }

  TrialPlanner& planner_;
  const Shapes& shapes_;
  int output_;
  bool is_quick_;
  int doublings_;
};

}  // namespace

std::vector<Trial> plan_whole_fits(Context& context, TrialPlanner& planner, int output,
                                   Judging judging) {
  WholePlan plan(context, planner, output);
  if (judging == Judging::by_row) plan.by_row();
  if (judging == Judging::by_repetition) plan.by_repetition();
  if (judging == Judging::by_element) plan.by_element();
  return plan.trials;
}

std::optional<Failure> check_whole_fit(Context& context, const Trial& trial,
                                       const Expectation& law) {
  Observer observer(context.target, trial, Observer::Purpose::fit);
  std::mt19937_64 seeds(trial.seed);
  Draws draws{.next = [&]() -> const Array& { return observer.draw(seeds()); },
              .calls = static_cast<int64_t>(calls_worth(observer.rig, trial.experiment.amount)),
              .seed = trial.seed,
              .alpha = context.alpha};
  if (observer.observed.shared_axes.empty())
    draws.replace_input = [&](const Array& input) { observer.rig.replace_input(0, input); };
  std::optional<Failure> failure = law.judge(draws);
  context.notes.merge(draws.notes);
  context.values += draws.calls * observer.rig.output_buffers()[trial.output]->tensor().size();
  return failure;
}

}  // namespace rngcheck::contracts
