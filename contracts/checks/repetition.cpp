#include "contracts/checks/repetition.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "contracts/calling/read_ahead.hpp"
#include "contracts/statistics/repeats.hpp"
#include "contracts/statistics/variety.hpp"
#include "contracts/support/mix.hpp"

namespace rngcheck::contracts {
namespace {

constexpr const char* kShortSeeds =
    "each row, block or call seeds an engine of its own from too few bits, so that some get the "
    "same numbers";

/// With no law, an output or a part of one may be worked out from a few random bits, as that of a
/// narrow layer with dropout is. A whole output that changes in this many places seldom is.
constexpr int64_t kLongOutput = 256;
/// A run this long of wide values is rare even where they are related, as sorted ones are.
constexpr int64_t kRunLength = 8;

std::string noun_for(const Stretch& stretch) {
  if (stretch.is_row) return stretch.between != 0 ? "whole outputs" : "rows";
  return stretch.length == 1 ? "values" : cat("runs of ", stretch.length, " values");
}

std::string claim_of(const RepeatFinding& finding, std::string_view where) {
  return cat(noun_for(finding.stretch), " come again ", where, ": ", finding.counts.own,
             " were counted under two seeds, where chance gives about ", finding.counts.by_chance);
}

std::vector<Stretch> stretches_within(const Operand& output, const Words& one, const Words& other) {
  const auto size = static_cast<double>(one.size());
  const double bits = bits_per_element(one, other);
  if (bits <= 0) return {};
  std::vector<Stretch> stretches;
  const int64_t row = output.shape.size() > 1 ? output.shape.back() : 0;
  if (row > 1 && bits * static_cast<double>(row) >= 24)
    stretches.push_back({.length = row, .is_row = true});
  // So long that no two of all the runs are equal by chance.
  const double length = std::ceil((2 * std::log2(size) + 16) / bits);
  if (length <= size / 4) stretches.push_back({.length = std::llround(length)});
  // Single values say something only while most of them are distinct.
  if (bits < 8) return stretches;
  if (size_of(output.dtype) == 8 || size <= 1 << 16) stretches.push_back({});
  if (size > 1024) stretches.push_back({.within = 256});
  return stretches;
}

/// An even number of calls that take a moment.
int64_t draws_for(const Context& context, const Observer& observer) {
  const int64_t size = observer.rig.output_buffers()[observer.rig.trial().output]->tensor().size();
  const int64_t work = std::max({size, observer.rig.trial().size(), int64_t{1}});
  const int64_t most = context.effort == Effort::quick ? 64 : 256;
  return std::clamp<int64_t>((int64_t{1} << 22) / work, 16, most) / 2 * 2;
}

bool is_handful(const Variety& variety, bool has_law, double alpha) {
  const bool has_seen_all = variety.singles <= variety.draws / 32;
  return (has_law || has_seen_all || variety.mean_differing >= kLongOutput) &&
         variety.is_too_small(alpha);
}

std::vector<Stretch> stretches_among_calls(const Variety& variety, int64_t size, bool has_law) {
  std::vector<Stretch> stretches;
  if (size >= kRunLength && variety.mean_differing >= 0.9 * static_cast<double>(size))
    stretches.push_back({.length = kRunLength, .between = size, .is_shifted = !has_law});
  if (variety.mean_differing >= (has_law ? kLongOutput / 8 : kLongOutput))
    stretches.push_back({.length = size, .is_row = true, .between = size});
  return stretches;
}

std::string few_outputs_text(const Variety& variety, std::string_view draws) {
  return cat(variety.draws, ' ', draws, " give only ", variety.distinct,
             " different outputs, although two of them differ in ", rounded(variety.mean_differing),
             " elements on average");
}

}  // namespace

std::optional<Failure> check_repeats_within(Context& context, const Trial& trial) {
  Observer observer(context.target, trial, Observer::Purpose::independence);
  Operand output;
  const auto draw = [&](uint64_t seed) {
    const Array& array = observer.draw(seed);
    output = array.operand;
    Words words;
    append_words(array, words);
    return words;
  };
  const auto choose = [&](const Words& one, const Words& other) {
    if (one.size() < 2) throw DoesNotApply("there are too few elements to compare");
    std::vector<Stretch> stretches = stretches_within(output, one, other);
    if (stretches.empty()) throw TooLittleData("the output varies too little at that size");
    return stretches;
  };
  const auto finding = find_repeated(draw, choose, trial.seed, context.alpha);
  if (!finding) return std::nullopt;
  const auto [i, j] = finding->counts.example->second;
  const Array& shown = observer.draw(finding->seed);
  const bool is_single = finding->stretch.length == 1;
  return Failure{.seen = cat(claim_of(*finding, "within the call"), ". Under seed ", finding->seed,
                             ", ", shown.element_name(j), " and ", shown.element_name(i),
                             " are both ", describe(shown.dtype(), shown.bits(j)),
                             is_single ? "" : ", and go on alike", "; ", finding->confirmation),
                 .cause = is_single ? "a value is now and then used twice: a race, a retry, or a "
                                      "cached value that is not cleared"
                                    : kShortSeeds,
                 .index = j,
                 .link = Link{Link::Kind::run, i, j, finding->seed}};
}

std::optional<Failure> check_repeats_among_calls(Context& context, const Trial& trial) {
  constexpr double kWideBits = 9;
  const auto observer =
      std::make_shared<Observer>(context.target, trial, Observer::Purpose::independence);
  const int64_t draws = draws_for(context, *observer);
  CallsInARow row(observer, trial.seed, draws + 1);
  const Variety variety = measure_variety(draws, [&]() -> const Array& { return row.next(); });
  const bool has_law = context.subject().expectation(trial) != nullptr;
  if (is_handful(variety, has_law, context.alpha / 2)) {
    return Failure{.seen = few_outputs_text(variety, "calls in a row"),
                   .cause = "the state goes round in a short cycle, or few of its bits are used"};
  }

  const Array first = row.next();
  const int64_t size = first.size();
  std::vector<Stretch> stretches = stretches_among_calls(variety, size, has_law);
  if (stretches.empty()) return std::nullopt;
  const int64_t calls = std::clamp<int64_t>((int64_t{1} << 20) / std::max(size, trial.size()), 2,
                                            context.effort == Effort::quick ? 32 : 1024);
  const auto draw = [&](uint64_t seed) {
    CallsInARow own(observer, seed, calls);
    Words words;
    for (int64_t call = 0; call < calls; ++call) append_words(own.next(), words);
    return words;
  };
  const auto choose = [&](const Words& one, const Words& other) {
    if (bits_per_element(one, other) < kWideBits)
      std::erase_if(stretches, std::not_fn(&Stretch::is_row));
    return stretches;
  };
  const auto finding = find_repeated(draw, choose, trial.seed, context.alpha / 2);
  if (!finding) return std::nullopt;
  const auto [i, j] = finding->counts.example->second;
  return Failure{
      .seen = cat(claim_of(*finding, cat("among ", calls, " calls in a row")), ". Under seed ",
                  finding->seed, ", call ", j / size + 1, " from ", first.element_name(j % size),
                  " on repeats call ", i / size + 1, " from ", first.element_name(i % size),
                  " on; ", finding->confirmation),
      .cause = kShortSeeds,
      .is_final = true};
}

std::optional<Failure> check_variety_of_seeds(Context& context, const Trial& trial) {
  const auto observer =
      std::make_shared<Observer>(context.target, trial, Observer::Purpose::independence);
  const int64_t draws = draws_for(context, *observer);
  if (context.info().seed_bits < 8) return std::nullopt;
  // An odd step keeps the seeds apart in their low bits, which may be all that count.
  std::vector<uint64_t> seeds(draws);
  std::ranges::generate(
      seeds, [seed = trial.seed, step = mix(trial.seed) | 1]() mutable { return seed += step; });
  ReadAhead calls(observer);
  calls.expect(seeds);
  size_t drawn = 0;
  const Variety variety = measure_variety(draws, [&]() -> const Array& {
    calls.go_to(seeds.at(drawn++));
    return observer->shown();
  });
  const bool has_law = context.subject().expectation(trial) != nullptr;
  if (!is_handful(variety, has_law, context.alpha)) return std::nullopt;
  return Failure{.seen = few_outputs_text(variety, "seeds"),
                 .cause = "only a few bits of the seed or the state reach the engine"};
}

}  // namespace rngcheck::contracts
