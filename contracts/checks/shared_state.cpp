#include "contracts/checks/shared_state.hpp"

#include <algorithm>
#include <barrier>
#include <cmath>
#include <cstdint>
#include <deque>
#include <future>
#include <iterator>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "contracts/calling/observer.hpp"
#include "contracts/statistics/repeats.hpp"
#include "contracts/statistics/variety.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

constexpr int kThreads = 4;
constexpr const char* kCause =
    "the offset or the state is read outside the lock, or is not moved on in one step with that";

/// Calls on one state.
struct Calls {
  Words words;
  std::vector<uint64_t> hashes;

  void add(const Array& output) {
    append_words(output, words);
    hashes.push_back(hash_of(output));
  }

  void add(const Calls& others) {
    words.insert(words.end(), others.words.begin(), others.words.end());
    hashes.insert(hashes.end(), others.hashes.begin(), others.hashes.end());
  }
};

Calls in_a_row(Observer& observer, State& state, int64_t count) {
  Calls calls;
  for (int64_t call = 0; call < count; ++call) calls.add(observer.run(state));
  return calls;
}

Calls at_once(std::deque<Observer>& observers, State& state, int64_t each) {
  std::barrier start(kThreads);
  std::vector<std::future<Calls>> results;
  results.reserve(kThreads);
  for (Observer& observer : observers) {
    results.push_back(std::async(std::launch::async, [&] {
      start.arrive_and_wait();
      return in_a_row(observer, state, each);
    }));
  }
  Calls all;
  for (std::future<Calls>& result : results) all.add(result.get());
  return all;
}

/// Those so long that none comes twice by chance, and none does in calls that take turns.
std::vector<Stretch> telling_stretches(const Words& words, int64_t size) {
  const auto middle = words.begin() + std::ssize(words) / size / 2 * size;
  const double bits =
      bits_per_element({words.begin(), middle}, {middle, middle + (middle - words.begin())});
  const double length = std::ceil((2 * std::log2(words.size()) + 64) / std::max(bits, 1e-9));
  if (length > static_cast<double>(size)) return {};
  std::vector<Stretch> stretches = {{.length = size, .is_row = true},
                                    {.length = std::max<int64_t>(std::llround(length), 2)}};
  std::erase_if(stretches, [&](const Stretch& each) { return !repeats_in(words, each).empty(); });
  return stretches;
}

Failure race(const std::string& what) {
  return {.seen = cat("with ", kThreads, " threads on one state, ", what),
          .cause = kCause,
          .is_final = true};
}

}  // namespace

std::optional<Failure> check_shared_state(Context& context, const Trial& trial) {
  if (!context.info().shares_state) throw DoesNotApply("it does not promise to share its state");
  Target target = context.target;
  // Other trials have states of their own, and need not take turns with these threads.
  target.one_at_a_time = nullptr;
  std::deque<Observer> observers;
  for (int thread = 0; thread < kThreads; ++thread)
    observers.emplace_back(target, trial, Observer::Purpose::fit);
  Observer& first = observers.front();
  const int64_t size = first.draw(trial.seed).size();
  if (size == 0) throw DoesNotApply("there are too few elements to compare");
  const bool is_quick = context.effort == Effort::quick;
  const int64_t each =
      std::clamp<int64_t>((is_quick ? 1 << 17 : 1 << 19) / size, 2, is_quick ? 128 : 1024);
  const int64_t count = kThreads * each;

  const auto alone = first.rig.start();
  Calls expected = in_a_row(first, *alone, count);
  const uint64_t expected_offset = context.info().has_offset ? alone->offset() : 0;
  expected.add(in_a_row(first, *alone, count));
  const std::vector<Stretch> stretches = telling_stretches(expected.words, size);
  if (stretches.empty()) throw TooLittleData("the output varies too little at that size");

  const auto shared = first.rig.start();
  Calls found = at_once(observers, *shared, each);
  const uint64_t found_offset = context.info().has_offset ? shared->offset() : 0;
  // A state that was not moved on far enough shows in the next call.
  found.add(first.run(*shared));
  context.notes.insert(cat("also from ", kThreads, " threads on one state"));
  for (const Stretch& stretch : stretches) {
    const std::vector<Repeat> repeats = repeats_in(found.words, stretch);
    std::set<int64_t> calls;
    for (const Repeat& repeat : repeats) calls.insert(repeat.in_y / size);
    if (calls.empty()) continue;
    return race(cat(calls.size(), " of ", count + 1, " calls repeat ",
                    stretch.is_row ? "another whole" : "a part of another",
                    "; made one after the other, none does"));
  }
  // Calls that draw several times may interleave, and then give outputs of their own.
  int64_t furthest = 0;
  for (const uint64_t hash : found.hashes)
    furthest =
        std::max(furthest, std::ranges::find(expected.hashes, hash) - expected.hashes.begin());
  if (furthest > count && furthest < 2 * count)
    return race(cat("the draws of ", furthest - count, " calls are lost among ", count + 1));
  if (found_offset != expected_offset) {
    return race(cat(count, " calls leave the offset at ", found_offset,
                    ", but one after the other at ", expected_offset));
  }
  return std::nullopt;
}

}  // namespace rngcheck::contracts
