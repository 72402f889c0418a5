#include "contracts/planning/trial_planner.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "contracts/calling/observer.hpp"
#include "contracts/calling/rig.hpp"
#include "contracts/planning/extreme_seeds.hpp"
#include "contracts/planning/taken_sizes.hpp"
#include "contracts/statistics/variety.hpp"

namespace rngcheck::contracts {
namespace {

constexpr int64_t kLargeFrom = int64_t{1} << 16;

int64_t largest_size(Effort effort) {
  if (effort == Effort::quick) return int64_t{1} << 14;
  return effort == Effort::standard ? 5'500'000 : 20'000'000;
}

}  // namespace

Sizes operator+(Sizes first, const Sizes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

int64_t TrialPlanner::between(int64_t least, int64_t most) {
  return least + static_cast<int64_t>(random() % (most - least + 1));
}

Sizes TrialPlanner::small_sizes() const {
  if (context_.effort == Effort::quick) {
    return {0, 1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 63, 64, 65, 255, 256, 257, 1024, 1025, 2052, 4099};
  }
  Sizes sizes;
  for (int64_t n = 0; n <= 40; ++n) sizes.push_back(n);
  for (int64_t power = 64; power <= kLargeFrom; power *= 2) {
    sizes.insert(sizes.end(), {power / 4 * 3, power - 1, power, power + 1, power + 8});
  }
  return sizes;
}

Sizes TrialPlanner::large_sizes(int stride) {
  if (context_.effort == Effort::quick) return {};
  const int64_t largest = largest_size(context_.effort);
  const double ratio = context_.effort == Effort::thorough ? 1.1 : 1.25;
  Sizes sizes;
  // Vector paths are often taken only by round sizes, and tails only by the others.
  for (int64_t n = largest; n > kLargeFrom;
       n = static_cast<int64_t>(static_cast<double>(n) / ratio)) {
    const int64_t round = (n - between(0, n / 32)) / 1024 * 1024;
    sizes.push_back(round + (sizes.size() % 2 == 0 ? 0 : between(1, 1023)));
  }
  for (int64_t power = 2 * kLargeFrom; power <= largest; power *= 2) {
    sizes.insert(sizes.end(), {power - between(1, 7), power + between(1, 7)});
    if (power < largest / 4) sizes.push_back(power);
  }
  std::ranges::sort(sizes, std::greater{});
  Sizes chosen;
  for (size_t i = 0; i < sizes.size(); i += stride) chosen.insert(chosen.begin(), sizes[i]);
  return chosen;
}

Sizes TrialPlanner::dependence_sizes(int output) {
  Sizes sizes = small_sizes();
  const int64_t base = informative_size(output);
  for (int64_t remainder = 0; remainder <= 8; ++remainder) sizes.push_back(base + remainder);
  std::ranges::sort(sizes);
  return sizes + large_sizes();
}

Trial TrialPlanner::plain(int64_t n, int output) {
  return {.shape = context_.info().shapes.near(n),
          .seed = random(),
          .setting = context_.info().settings.front(),
          .output = output};
}

uint64_t TrialPlanner::reachable(uint64_t wanted) {
  if (!context_.info().has_offset) return 0;
  // Calls need room after it.
  if (const int bits = context_.info().offset_bits; bits < 64)
    wanted = std::min(wanted, uint64_t{1} << (bits - 1));
  if (!granule_) granule_ = offset_granule(context_.target, context_.info().settings.front());
  return *granule_ == 0 ? 0 : wanted / *granule_ * *granule_;
}

uint64_t TrialPlanner::some_offset() {
  constexpr std::array<uint64_t, 5> kEdges = {1ULL << 31, 1ULL << 32, 1ULL << 33, 1ULL << 34,
                                              1ULL << 62};
  if (random() % 3 == 0) return 0;
  if (context_.info().seeking != Seeking::jumps || random() % 2 == 0)
    return reachable(between(1, 5000));
  const uint64_t edge = kEdges[random() % kEdges.size()];
  return reachable(edge - between(0, 16));
}

Shape TrialPlanner::reshaped(int64_t n) {
  Shape shape = {n};
  const int64_t rank = between(1, kMaxRank);
  for (int attempt = 0; attempt < 16 && std::ssize(shape) < rank; ++attempt) {
    const int64_t factor = between(1, 7);
    if (shape.front() % factor != 0) continue;
    shape.front() /= factor;
    shape.push_back(factor);
  }
  return shape;
}

std::vector<Trial> TrialPlanner::varied(const Sizes& sizes) {
  constexpr std::array<uint64_t, 5> kEdgeSeeds = {0, 1, 1ULL << 32, 1ULL << 63, UINT64_MAX};
  const SubjectInfo& info = context_.info();
  std::vector<Trial> trials;
  std::set<Shape> shapes;
  for (const int64_t n : sizes) {
    Trial trial = plain(n);
    if (!shapes.insert(trial.shape).second) continue;
    if (info.shapes.any_rank && random() % 2 == 0) trial.shape = reshaped(n);
    if (random() % 4 == 0) trial.seed = kEdgeSeeds[random() % kEdgeSeeds.size()];
    if (info.has_subsequences && random() % 2 == 0) trial.subsequence = random();
    trial.offset = some_offset();
    trial.setting = info.settings[trials.size() % info.settings.size()];
    trial.inputs = Inputs::plain;
    trials.push_back(trial);
  }
  return trials;
}

std::vector<Trial> TrialPlanner::extreme(const Setting& setting, const Sizes& sizes) const {
  std::vector<Trial> trials;
  for (const ExtremeSeed& found : kExtremeSeeds) {
    if (context_.effort == Effort::quick && found.rounds != 10) continue;
    for (const int64_t n : sizes)
      trials.push_back(
          {.shape = context_.info().shapes.near(n), .seed = found.seed, .setting = setting});
  }
  return trials;
}

void TrialPlanner::place(Trial& trial, const Invariances& allowed) {
  Placement& placement = trial.placement;
  if (allowed.alignment && random() % 3 != 0) placement.lead = static_cast<int>(between(1, 15));
  if (allowed.strides && random() % 2 == 0) {
    constexpr std::array kSteps = {1, 1, 2, 3, -1, -2};
    placement.step = kSteps[random() % kSteps.size()];
    placement.pad = static_cast<int>(between(0, 2));
    placement.transposed = random() % 2 == 0;
  }
  if (allowed.in_place) placement.in_place = random() % 4 == 0;
  if (allowed.launch && random() % 2 == 0) trial.workers = static_cast<int>(between(1, 7));
}

Trial TrialPlanner::describable(int64_t n, int output) {
  Trial trial = plain(n, output);
  // A callable has to be called to tell.
  context_.target.keep_time();
  try {
    context_.subject().signature(trial);
  } catch (const Declined&) {
    trial.shape = nearest_taken_shape(context_.target, trial.shape);
  }
  return trial;
}

std::optional<Rarity> TrialPlanner::rarity(int output) {
  std::optional<Rarity> most;
  // A categorical's depends on the shape, and is 0 for one with a single class.
  for (const int64_t n : {256, 1000, 1024, 3072, 4096}) {
    const Trial trial = describable(n, output);
    const Expected law = context_.subject().expectation(trial);
    if (!law) break;
    most = law->rarity(context_.subject().signature(trial).outputs.at(output).dtype);
    if (most->expected > 0 || !law->varies_by_position()) break;
  }
  return most;
}

std::vector<double> TrialPlanner::vocabulary(int output) {
  constexpr size_t kLeastClasses = 1 << 14;
  const Expected small = context_.subject().expectation(describable(256, output));
  if (!small || !small->varies_by_position()) return {};
  std::vector<double> counts =
      context_.subject().expectation(describable(1 << 20, output))->class_counts();
  return counts.size() >= kLeastClasses ? counts : std::vector<double>{};
}

const TrialPlanner::Probe& TrialPlanner::probe(int output) {
  constexpr int64_t kSparseFrom = int64_t{1} << 18;
  if (probes_.contains(output)) return probes_.at(output);
  const int64_t least = context_.effort == Effort::quick ? 512 : 4096;
  Probe found{nearest_taken_size(context_.target, least), false};
  Shape last;
  int64_t last_length = -1;
  for (int64_t wanted = least; wanted <= largest_size(context_.effort); wanted *= 2) {
    const int64_t n = nearest_taken_size(context_.target, wanted);
    const Trial trial = plain(n, output);
    if (std::exchange(last, trial.shape) == trial.shape) continue;
    Observer observer(context_.target, trial);
    const Array first = observer.draw(random());
    // A larger call gives no more of an output such as a loss.
    if (std::exchange(last_length, first.size()) == first.size() && found.varies) break;
    const int64_t differing = count_differing(first, observer.draw(random()));
    if (differing > 0 || found.varies) found = {n, true};
    found.is_enough = differing >= (n < kSparseFrom ? 200 : 12);
    if (found.is_enough) break;
  }
  return probes_[output] = found;
}

int64_t TrialPlanner::informative_size(int output) { return probe(output).size; }

int64_t TrialPlanner::times_informative(int64_t factor, int output) {
  const int64_t base = informative_size(output);
  const int64_t most = context_.effort == Effort::quick ? 1 << 17 : largest_size(context_.effort);
  return std::max(base, std::min(factor * base, most));
}

std::vector<int> TrialPlanner::random_outputs() {
  std::vector<int> outputs;
  std::vector<int> lawless;
  for (const Observed& observed : context_.info().observed) {
    const std::optional<Rarity> law = rarity(observed.output);
    if (!law || law->expected > 0) outputs.push_back(observed.output);
    if (!law) lawless.push_back(observed.output);
  }
  if (outputs.empty()) throw DoesNotApply("its law is constant");
  if (outputs.size() == 1 ||
      std::ranges::none_of(outputs, [&](int output) { return probe(output).varies; }))
    return outputs;
  for (const int output : lawless) {
    if (probe(output).varies) continue;
    context_.notes.insert(cat("not output ", output, ", which does not vary"));
    std::erase(outputs, output);
  }
  return outputs;
}

int64_t TrialPlanner::affordable_calls(const Trial& trial, int64_t values, double seconds) {
  Trial taken = trial;
  taken.shape = nearest_taken_shape(context_.target, trial.shape);
  Observer observer(context_.target, taken, Observer::Purpose::fit);
  const int64_t each = std::max<int64_t>(observer.draw(1).size(), 1);
  double fastest = INFINITY;
  for (const uint64_t seed : {2, 3, 4}) {
    const Stopwatch watch;
    observer.draw(seed);
    fastest = std::min(fastest, watch.seconds());
  }
  return std::clamp<int64_t>(std::llround(seconds / std::max(fastest, 1e-6)), 1, values / each + 1);
}

uint64_t offset_granule(Target target, const Setting& setting) {
  const Shapes& shapes = target.subject.info.shapes;
  bool was_declined = false;
  for (int64_t n = 1; n <= kLargeFrom * 16; n *= 2) {
    const Trial trial{.shape = shapes.near(n), .setting = setting};
    try {
      const uint64_t advance = target.subject.advance(trial);
      if (advance == 0) continue;
      // A size that it declines reserves nothing that a real caller could ever add.
      evaluate(target, trial);
      return advance;
    } catch (const NotCovered&) {
      was_declined = true;
    }
  }
  const auto taken = was_declined
                         ? with_taken_sizes(target, {.shape = shapes.near(1), .setting = setting})
                         : std::nullopt;
  return taken ? target.subject.advance(*taken) : 0;
}

void drop_repeats(std::vector<Trial>& trials) {
  std::set<std::string> seen;
  std::erase_if(trials, [&](Trial trial) {
    trial.seed = 0;
    return !seen.insert(to_text(trial)).second;
  });
}

}  // namespace rngcheck::contracts
