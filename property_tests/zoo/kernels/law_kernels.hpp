// Sound samplers of counts, skewed laws and arrangements. A fault replaces one part.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>

#include "declare.hpp"
#include "engines.hpp"

namespace zoo {

/// As many numbers as one element or row needs, from one step of the offset.
class Stream {
 public:
  Stream(uint64_t seed, uint64_t position) : key_(splitmix(scramble(seed), position)) {}
  Stream(Call call, int64_t index) : Stream(call->position.seed, call->position.offset + index) {}

  uint64_t word() { return splitmix(key_, drawn_++); }
  /// In (0, 1).
  double unit() { return (static_cast<double>(word() >> 12) + 0.5) * 0x1p-52; }
  int64_t below(int64_t end) { return static_cast<int64_t>(unit() * static_cast<double>(end)); }
  double exponential() { return -std::log(unit()); }
  double normal() {
    const double radius = std::sqrt(2 * exponential());
    return radius * std::cos(2 * std::numbers::pi * unit());
  }

 private:
  uint64_t key_;
  uint64_t drawn_ = 0;
};

template <double (*Draw)(Stream&)>
int by_stream(Call call) {
  for (int64_t i = 0; i < call->n; ++i) {
    Stream stream(call, i);
    output<double>(call)[i] = Draw(stream);
  }
  return 0;
}

inline constexpr rngcheck_operand kPoisson = out(RNGCHECK_F64, "poisson:12");
inline constexpr rngcheck_operand kHugePoisson = out(RNGCHECK_F64, "poisson:1e15");
inline constexpr rngcheck_operand kBinomial = out(RNGCHECK_F64, "binomial:20:0.3");
inline constexpr rngcheck_operand kGeometric = out(RNGCHECK_F64, "geometric:0.05");
inline constexpr rngcheck_operand kGamma = out(RNGCHECK_F64, "gamma:2.5:3");
inline constexpr rngcheck_operand kBeta = out(RNGCHECK_F64, "beta:2:3");
inline constexpr rngcheck_operand kLognormal = out(RNGCHECK_F64, "lognormal:1:0.5");
inline constexpr rngcheck_operand kGumbel = out(RNGCHECK_F64, "gumbel");

template <int MostSteps = 1000>
double poisson(Stream& stream) {
  double left = stream.unit();
  double chance = std::exp(-12.0);
  int count = 0;
  while (left > chance && count < MostSteps) {
    left -= chance;
    chance *= 12.0 / ++count;
  }
  return count;
}

/// At this rate the normal is off by 1e-8.
template <class Real = double>
double huge_poisson(Stream& stream) {
  return std::round(static_cast<Real>(1e15 + std::sqrt(1e15) * stream.normal()));
}

template <int Tries = 20>
double binomial(Stream& stream) {
  int successes = 0;
  for (int i = 0; i < Tries; ++i) successes += stream.unit() < 0.3 ? 1 : 0;
  return successes;
}

inline double geometric(Stream& stream) {
  return std::ceil(-stream.exponential() / std::log1p(-0.05));
}

/// Half a chi-square of five degrees.
inline double scaled_gamma(Stream& stream) {
  const double normal = stream.normal();
  return 3 * (stream.exponential() + stream.exponential() + normal * normal / 2);
}

/// The second least of four uniforms.
inline double beta(Stream& stream) {
  std::array values = {stream.unit(), stream.unit(), stream.unit(), stream.unit()};
  std::ranges::sort(values);
  return values[1];
}

inline double lognormal(Stream& stream) { return std::exp(1 + stream.normal() / 2); }
inline double gumbel(Stream& stream) { return -std::log(stream.exponential()); }

using Picks = std::span<int32_t>;

inline int64_t among_the_rest(Stream& stream, int64_t place, int64_t end) {
  return place + stream.below(end - place);
}

template <auto Partner = among_the_rest>
void permutation(Stream& stream, Picks picks) {
  std::iota(picks.begin(), picks.end(), 0);
  for (int64_t i = 0, end = std::ssize(picks); i + 1 < end; ++i)
    std::swap(picks[i], picks[Partner(stream, i, end)]);
}

inline constexpr int kPopulation = 100;

inline void subset(Stream& stream, Picks picks) {
  std::array<int32_t, kPopulation> all{};
  permutation(stream, all);
  std::copy_n(all.begin(), picks.size(), picks.begin());
}

template <void (*Draw)(Stream&, Picks)>
int by_rows(Call call) {
  for (int64_t row = 0; row < call->shape[0]; ++row) {
    Stream stream(call, row);
    Draw(stream, Picks(output<int32_t>(call) + row * call->shape[1], call->shape[1]));
  }
  return 0;
}

inline uint64_t one_per_row(Call call) { return call->shape[0]; }

inline constexpr rngcheck_operand kPermutations = out(RNGCHECK_I32, "permutation");
inline constexpr rngcheck_operand kSubsets = out(RNGCHECK_I32, "sample:100");
inline constexpr std::array<rngcheck_axis, 2> kRowsAndPicks = {{{}, {.most = 4096}}};

constexpr rngcheck_subject in_rows(const char* name, const rngcheck_operand& result,
                                   rngcheck_kernel fill) {
  rngcheck_subject declared = subject(name, result, fill, one_per_row);
  declared.axes = kRowsAndPicks.data();
  declared.axis_count = 2;
  return declared;
}

inline constexpr int kRacers = 12;
inline double racer_weight(int racer) { return 1 + racer * racer / 8.0; }

inline double arrival(Stream& stream, int racer) {
  return stream.exponential() / racer_weight(racer);
}

/// The first to arrive, each at its own rate.
template <auto Arrival = arrival>
void race(Stream& stream, Picks picks) {
  std::array<double, kRacers> times{};
  for (int racer = 0; racer < kRacers; ++racer) times[racer] = Arrival(stream, racer);
  for (int32_t& pick : picks) {
    pick = static_cast<int32_t>(std::ranges::min_element(times) - times.begin());
    times[pick] = std::numeric_limits<double>::infinity();
  }
}

inline constexpr std::array<rngcheck_axis, 3> kRowsPicksAndRacers = {
    {{}, {.most = 8}, {.least = kRacers, .most = kRacers}}};
inline constexpr rngcheck_operand kPodium = {.name = "out",
                                             .dtype = RNGCHECK_I32,
                                             .axes = RNGCHECK_AXIS(0) | RNGCHECK_AXIS(1),
                                             .expect = "without-replacement"};

constexpr rngcheck_subject racing(const char* name, rngcheck_kernel fill) {
  rngcheck_subject declared = subject(name, kPodium, fill, one_per_row);
  declared.axes = kRowsPicksAndRacers.data();
  declared.axis_count = 3;
  declared.probabilities = [](Call call, double* weights) {
    for (int64_t i = 0; i < call->shape[0] * kRacers; ++i)
      weights[i] = racer_weight(static_cast<int>(i % kRacers));
  };
  return declared;
}

}  // namespace zoo
