#include "contracts/checks/chosen_seeds.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/calling/observer.hpp"
#include "contracts/statistics/sign_test.hpp"
#include "contracts/statistics/succession.hpp"
#include "contracts/statistics/variety.hpp"
#include "contracts/support/mix.hpp"

namespace rngcheck::contracts {
namespace {

// clang-format off
constexpr auto kChosenSeeds = std::to_array<uint64_t>({
    0, 1, 2, 3, 42, 123, 1234, 12345,
    // What engines fall back on: the twister's, PyTorch's, Marsaglia's, and favourite constants.
    5489, 4357, 19650218, 67280421310721, 123456789, 2463534242, 88172645463325252,
    0xDEADBEEF, 0x9E3779B9, 0x9E3779B97F4A7C15,
    // The ends of the integer types, and small negative numbers.
    INT32_MAX, uint64_t{1} << 31, UINT32_MAX, uint64_t{1} << 32, INT64_MAX, uint64_t{1} << 63,
    UINT64_MAX, UINT64_MAX - 1, UINT64_MAX - 41});

/// The largest primes below powers of two, those of L'Ecuyer's engines, and favourite ones.
constexpr auto kPrimes = std::to_array<uint64_t>({
    32749, 65521, 16777213, 1073741789, 4294967291, 281474976710597, 9007199254740881,
    9223372036854775783U, 2147483563, 2147483399, 2147462579, 4294967087, 4294944443,
    1000003, 998244353, 999999937, 1000000007, 1000000009});
// clang-format on

/// Bit flips find powers of two, and the search for one modulus finds its divisors.
std::vector<uint64_t> moduli() {
  std::vector<uint64_t> all(kPrimes.begin(), kPrimes.end());
  for (const int bits : {15, 16, 24, 30, 31, 32, 48, 53, 61, 62, 63}) {
    const uint64_t power = uint64_t{1} << bits;
    all.insert(all.end(), {power - 2, power - 1, power + 1});
  }
  all.insert(all.end(), {900'000'000, 1'000'000'000, 1'000'000'000'000'000'000});
  std::ranges::sort(all);
  return all;
}

uint64_t greatest_seed(const Context& context) {
  return UINT64_MAX >> (64 - context.info().seed_bits);
}

/// In how many elements two seeds differ: so that they seldom look alike by chance, and so that
/// they never do.
constexpr int64_t kEnoughToSuspect = 16;
constexpr int64_t kEnoughToConvict = 160;

/// Tells seeds apart by as many calls as differ in `enough` elements.
class Identities {
 public:
  Identities(Context& context, const Trial& trial, int64_t enough)
      : observer_(context.target, trial, Observer::Purpose::independence) {
    const auto one = observer_.rig.start(mix(trial.seed));
    const auto other = observer_.rig.start(~mix(trial.seed));
    for (int64_t differing = 0; differing < enough; ++calls_) {
      const Array first = observer_.run(*one);
      if (calls_ == (first.size() <= 4 ? 512 : 64) || first.size() * calls_ > 1 << 20)
        throw TooLittleData("the output varies too little at that size");
      differing += count_differing(first, observer_.run(*other));
    }
  }

  uint64_t of(uint64_t seed) {
    const auto state = observer_.rig.start(seed);
    uint64_t hash = 0;
    for (int64_t call = 0; call < calls_; ++call) hash = mix(hash + hash_of(observer_.run(*state)));
    return hash;
  }

 private:
  Observer observer_;
  int64_t calls_ = 0;
};

Failure same_output(uint64_t one, uint64_t other, std::string_view more, std::string cause) {
  return {.seen = cat("seeds ", one, " and ", other, " give the same output", more),
          .cause = std::move(cause),
          .seeds = std::pair(one, other),
          .is_final = true};
}

const char* cause_of_pair(uint64_t one, uint64_t other) {
  if (one + other == 0) return "the sign of the seed is dropped";
  if (one == 0 && other != INT32_MAX && other != UINT32_MAX && other < INT64_MAX)
    return "seed 0 is replaced by another, as an engine that must not start from zero needs";
  return "the seed is reduced modulo some number, folded or clamped on its way to the engine";
}

}  // namespace

std::optional<Failure> check_chosen_seeds(Context& context, const Trial& trial) {
  Identities identities(context, trial, kEnoughToSuspect);
  std::map<uint64_t, std::vector<uint64_t>> seeds_by_identity;
  for (const uint64_t seed : kChosenSeeds) {
    if (seed > greatest_seed(context)) continue;
    std::vector<uint64_t>& alike = seeds_by_identity[identities.of(seed)];
    for (const uint64_t other : alike) {
      Identities strict(context, trial, kEnoughToConvict);
      if (strict.of(other) == strict.of(seed))
        return same_output(other, seed, "", cause_of_pair(other, seed));
    }
    alike.push_back(seed);
  }
  return std::nullopt;
}

std::optional<Failure> check_moduli(Context& context, const Trial& trial) {
  constexpr uint64_t kStarts = 1 << 24;
  Identities identities(context, trial, kEnoughToSuspect);
  std::mt19937_64 random(trial.seed);
  const uint64_t start = random() % kStarts;
  const uint64_t identity = identities.of(start);
  for (const uint64_t modulus : moduli()) {
    if (modulus + kStarts > greatest_seed(context)) break;
    if (identities.of(start + modulus) != identity) continue;
    const SignTest test = sign_test(context.alpha, [&] {
      const uint64_t seed = random() % kStarts;
      const uint64_t apart = identities.of(seed + modulus);
      return int{identities.of(seed) == apart} - int{identities.of(random() % kStarts) == apart};
    });
    if (test.p_value > context.alpha) return std::nullopt;
    return same_output(start, start + modulus,
                       cat(", and so do others that are ", modulus, " apart; ", to_text(test)),
                       cat("the seed is reduced modulo ", modulus, ", or a divisor of that"));
  }
  return std::nullopt;
}

std::optional<Failure> check_first_draws(Context& context, const Trial& trial) {
  constexpr int64_t kPositions = 4;
  constexpr int kSearched = 32;
  constexpr int kBlock = 12;
  if (context.info().seed_bits < 24) throw DoesNotApply("it has too few seeds");
  Observer observer(context.target, trial);
  using Columns = std::vector<std::vector<double>>;
  const auto first_values = [&](int count, const std::function<uint64_t()>& next_seed) {
    Columns columns;
    for (int i = 0; i < count; ++i) {
      const Array& output = observer.draw(next_seed());
      columns.resize(std::min(output.size(), kPositions));
      for (size_t at = 0; at < columns.size(); ++at) columns[at].push_back(output.value(at));
    }
    return columns;
  };
  uint64_t small = 0;
  const auto next_small = [&] { return small++; };
  std::mt19937_64 random(trial.seed);
  const Columns pilot = first_values(kSearched, std::ref(random));
  const Columns searched = first_values(kSearched, next_small);
  for (size_t at = 0; at < pilot.size(); ++at) {
    const Succession succession(pilot[at]);
    if (succession.regularity(searched[at]) <
        std::max(0.55, succession.regularity(pilot[at]) + 0.15))
      continue;
    const double alpha = context.alpha / kPositions;
    const SignTest test = sign_test(alpha, [&] {
      const double in_turn = succession.regularity(first_values(kBlock, next_small)[at]);
      const double excess =
          in_turn - succession.regularity(first_values(kBlock, std::ref(random))[at]);
      return std::abs(excess) > 1e-9 ? excess : 0;
    });
    if (test.p_value > alpha) continue;
    std::vector<std::string> shown;
    for (const double value : std::span(searched[at]).subspan(1, 4))
      shown.push_back(rounded(value, 5));
    return Failure{
        .seen = cat(observer.draw(0).element_name(at),
                    " follows the seed: under seeds 1 to 4 it is ", join(shown),
                    ". It is more regular under consecutive seeds than under random ones in ",
                    test.wins, " of ", test.rounds, " fresh blocks of ", kBlock,
                    " (p <= ", rounded(test.p_value, 1), ')'),
        .cause = "the seed is the state of a linear engine as it is; hash it first",
        .index = at,
        .is_final = true};
  }
  return std::nullopt;
}

}  // namespace rngcheck::contracts
