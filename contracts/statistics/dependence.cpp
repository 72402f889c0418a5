#include "contracts/statistics/dependence.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "contracts/calling/kept.hpp"
#include "contracts/statistics/correlation.hpp"
#include "contracts/statistics/fingerprints.hpp"
#include "contracts/statistics/rare_events.hpp"
#include "contracts/statistics/runs.hpp"
#include "contracts/statistics/sign_test.hpp"

namespace rngcheck::contracts {
namespace {

/// Repeats, one lag and two lengths of run: each suspect gets an equal share of alpha.
constexpr int kMostSuspects = 4;

using With = Crossings::With;

double difference_power(const Sample& one, const Sample& other) {
  return std::inner_product(one.scores.begin(), one.scores.end(), other.scores.begin(), 0.0,
                            std::plus{}, [](int8_t a, int8_t b) { return (a - b) * (a - b); });
}

struct Suspect {
  std::function<double(const Crossing&)> evidence;
  With needs = With::nothing;
  std::string claim;
  /// Two elements to show, under the seed of the search.
  std::optional<Repeat> example;
  Link link;
};

class Search {
 public:
  Search(const Pairing& pairing, uint64_t seed, Effort effort, bool may_use_gpu)
      : pairing_(pairing), crossings_(pairing, seed, may_use_gpu), effort_(effort) {}

  std::optional<Failure> run(double alpha) {
    crossings_.expect(1);
    const Crossing first = crossings_.next(With::scores);
    const uint64_t searched_seed = crossings_.first_seed_of_last();
    within_one_call_ = first.within_one_call();
    x_size_ = first.x.size();
    y_size_ = first.y.size();
    if (std::min(x_size_, y_size_) < (within_one_call_ ? 2 : 1)) {
      throw DoesNotApply("there are too few elements to compare");
    }
    add_fingerprints(first);
    constexpr int64_t kEnoughToCorrelate = 100;
    const bool can_correlate = std::min(x_.changes(), y().changes()) >= kEnoughToCorrelate;
    if (can_correlate) suspect_a_lag(first);
    suspect_runs(first);
    std::optional<RareEvents> events;
    if (!can_correlate) events.emplace(crossings_.fetch_keys());
    // Two seeds of a float reach this.
    constexpr double kBitsShortAtFirstLook = 11;
    // A position that has not changed yet hides a copy.
    constexpr double kLeastBits = 8;
    const double bits = std::max(bits_for_no_chance_match() - kBitsShortAtFirstLook, kLeastBits);
    bool is_decided = true;
    if (grow_fingerprints(bits, affordable_seeds())) {
      suspect_repeats();
    } else if (events) {
      is_decided = search_rare_events(*events);
    }

    for (const Suspect& suspect : suspects_) {
      int64_t rounds = 0;
      const SignTest test = sign_test(alpha / kMostSuspects, [&] {
        // A suspect that has lasted so far is likely to last as long again.
        crossings_.expect(std::min<int64_t>(++rounds, 8));
        return suspect.evidence(crossings_.next(suspect.needs));
      });
      if (test.p_value <= alpha / kMostSuspects) return convict(suspect, test, searched_seed);
    }
    if (!is_decided) throw TooLittleData("the output varies too little at that size");
    return std::nullopt;
  }

 private:
  const Fingerprints& y() const { return within_one_call_ ? x_ : y_; }
  double bits_per_element() const { return std::min(x_.bits_per_seed(), y().bits_per_seed()); }
  /// With this much in a hash, a match by chance among all pairs of positions is rare.
  double bits_for_no_chance_match() const {
    return std::log2(static_cast<double>(x_size_) * static_cast<double>(y_size_)) + 8;
  }

  void add_fingerprints(const Crossing& crossing) {
    x_.add(crossing.x);
    x_.add(crossing.other_x);
    if (within_one_call_) return;
    y_.add(crossing.y);
    y_.add(crossing.other_y);
  }

  double affordable_seeds() const {
    const int64_t work = int64_t{1} << (effort_ == Effort::quick ? 16 : 22);
    return static_cast<double>(std::clamp<int64_t>(work / (x_size_ + y_size_), 4, 200));
  }

  /// Adds seeds until each fingerprint has `bits`. False if that would take too many.
  bool grow_fingerprints(double bits, double most_seeds) {
    while (bits_per_element() * x_.seeds() < bits) {
      const bool is_measured = std::min(x_size_, y_size_) * (x_.seeds() - 1) >= 64;
      if (x_.seeds() >= most_seeds) return false;
      if (is_measured && bits_per_element() * most_seeds < bits) return false;
      const double wanted = bits / std::max(bits_per_element(), 1e-3);
      crossings_.expect(std::llround(std::min(wanted, most_seeds) - x_.seeds() + 1) / 2);
      add_fingerprints(crossings_.next(With::nothing));
    }
    return true;
  }

  void suspect_repeats() {
    const int64_t least = std::min(pairing_.least_repeats, (std::min(x_size_, y_size_) + 1) / 2);
    std::vector<Repeat> repeats = find_repeats(x_, y());
    // More seeds weed out the matches by chance, and add only copies that have not changed yet.
    for (const double bits_short : {6, 0}) {
      if (std::ssize(repeats) < least - least / 4) return;
      const int seeds = x_.seeds();
      grow_fingerprints(bits_for_no_chance_match() - bits_short, 3 * affordable_seeds());
      if (x_.seeds() > seeds) repeats = find_repeats(x_, y());
    }
    if (std::ssize(repeats) < least) return;
    const Repeat example = repeats.front();
    std::string claim =
        cat(repeats.size(), " of the ", y_size_, " elements of ", pairing_.y_name, " repeat ",
            within_one_call_ ? "earlier ones" : cat("elements of ", pairing_.x_name));
    const auto evidence = [pairs = std::move(repeats)](const Crossing& crossing) {
      return repeat_evidence(crossing, pairs);
    };
    // The plainest to read, so it goes first.
    suspects_.insert(suspects_.begin(), {evidence, With::nothing, std::move(claim), example});
  }

  void suspect_a_lag(const Crossing& crossing) {
    const std::optional<LagCorrelation> found = suspect_lag(crossing);
    if (!found) return;
    const auto evidence = [found](const Crossing& fresh) {
      return found->z * correlation_at(fresh, found->lag).z;
    };
    add_lag(found->lag, evidence, With::scores,
            cat("coefficient ", rounded(found->coefficient, 2)));
  }

  /// Whether there were enough of them.
  bool search_rare_events(RareEvents& events) {
    const int64_t size = std::max(x_size_, y_size_);
    const int64_t most = std::clamp<int64_t>((int64_t{1} << 18) / size, 4, 64);
    // It gives up as soon as the pace so far makes that hopeless.
    for (int64_t done = 1;
         done < most && !events.is_enough() && (events.count() + 1) * most >= 8 * done; ++done)
      events.add(crossings_.next(With::keys_on_host));
    if (const auto lag = events.suspect_lag()) {
      add_lag(
          *lag, [&events, lag](const Crossing& fresh) { return events.evidence(fresh, *lag); },
          With::keys_on_host, "in where their rare values lie");
    }
    return events.is_enough();
  }

  void add_lag(int64_t lag, std::function<double(const Crossing&)> evidence, With needs,
               const std::string& how) {
    suspects_.push_back(
        {std::move(evidence), needs,
         cat("element i of ", pairing_.x_name, " correlates with element i ", lag < 0 ? "- " : "+ ",
             std::abs(lag), within_one_call_ ? "" : cat(" of ", pairing_.y_name), " (", how, ')')});
    suspects_.back().link = {Link::Kind::lag, std::max<int64_t>(-lag, 0),
                             std::max<int64_t>(lag, 0)};
  }

  void suspect_runs(const Crossing& crossing) {
    if (bits_per_element() <= 0) return;
    std::vector<double> lengths = {std::ceil(bits_for_no_chance_match() / bits_per_element())};
    // Single values say something only while most of them are distinct.
    if (std::max(x_size_, y_size_) <= 1 << 15 && bits_per_element() > 6) lengths.push_back(1);
    for (const double wanted : lengths) {
      if (wanted > static_cast<double>(std::min(x_size_, y_size_)) / 2) continue;
      const auto length = static_cast<int64_t>(wanted);
      const SharedRuns runs = shared_runs(crossing, length);
      const bool enough = runs.first_seed + length > pairing_.least_repeats;
      if (!is_suspect(runs) || !enough) continue;
      const auto evidence = [length](const Crossing& fresh) {
        return shared_runs(fresh, length).evidence();
      };
      suspects_.push_back(
          {evidence,
           With::nothing,
           cat(length == 1 ? "values" : cat("runs of ", length, " values"), " of ", pairing_.x_name,
               " come again in ", within_one_call_ ? "it" : pairing_.y_name,
               " more often than by chance"),
           runs.example,
           {Link::Kind::run}});
    }
  }

  Failure convict(const Suspect& suspect, const SignTest& test, uint64_t searched_seed) const {
    Failure failure{.seen = suspect.claim};
    if (suspect.link.kind == Link::Kind::lag) {
      failure.link = suspect.link;
      const auto [x, y] = pairing_.draw(searched_seed);
      if (std::max(x.operand->shape.size(), y.operand->shape.size()) > 1) {
        failure.seen += cat(", starting from ", x.operand->element_name(suspect.link.x_index),
                            " and ", y.operand->element_name(suspect.link.y_index));
      }
    }
    if (suspect.example) {
      const auto [i, j] = *suspect.example;
      const auto drawn = pairing_.draw(searched_seed);
      const Array x = fetch(drawn.first);
      const Array y = fetch(drawn.second);
      failure.seen += cat(": under seed ", searched_seed, ", ", y.element_name(j), " is ",
                          describe(y.dtype(), y.bits(j)), " and ", x.element_name(i),
                          within_one_call_ ? "" : cat(" of ", pairing_.x_name), " is ",
                          describe(x.dtype(), x.bits(i)));
      failure.index = j;
      failure.link = {suspect.link.kind, i, j, searched_seed};
    }
    failure.seen += cat("; ", to_text(test));
    return failure;
  }

  const Pairing& pairing_;
  Crossings crossings_;
  Effort effort_;
  bool within_one_call_ = false;
  int64_t x_size_ = 0;
  int64_t y_size_ = 0;
  Fingerprints x_;
  Fingerprints y_;
  std::vector<Suspect> suspects_;
};

}  // namespace

std::optional<Failure> find_dependence(const Pairing& pairing, uint64_t seed, double alpha,
                                       Effort effort) {
  try {
    return Search(pairing, seed, effort, pairing.may_use_gpu).run(alpha);
  } catch (const device::OutOfRoom&) {
    // It draws the same seeds again, so this is no second chance of a false alarm.
    return Search(pairing, seed, effort, false).run(alpha);
  }
}

Picture correlation_picture(const Pairing& pairing, uint64_t seed) {
  constexpr int64_t kMostBars = 400;
  Crossings crossings(pairing, seed, false);
  std::vector<double> sums;
  double x_power = 0;
  double y_power = 0;
  int64_t x_size = 0;
  int64_t y_size = 0;
  bool within_one_call = false;
  for (int64_t round = 0; round < 500 && round * (x_size + y_size) < (1 << 18); ++round) {
    const Crossing crossing = crossings.next(With::scores);
    x_size = crossing.x.size();
    y_size = crossing.y.size();
    within_one_call = crossing.within_one_call();
    const Scratch<float> one = circular_correlation(crossing, x_size + y_size);
    sums.resize(one.size());
    std::ranges::transform(sums, one, sums.begin(), std::plus{});
    x_power += difference_power(crossing.x, crossing.other_x);
    y_power += difference_power(crossing.y, crossing.other_y);
  }

  const int64_t length = std::ssize(sums);
  const bool folded = length < x_size + y_size;
  const int64_t first = within_one_call ? 1 : (folded ? -length / 2 : 1 - x_size);
  const int64_t end = folded ? length / 2 : y_size;
  const int64_t lags_per_bar = (end - first + kMostBars - 1) / kMostBars;
  Picture picture{
      cat("Correlation of ", pairing.x_name, " with ", within_one_call ? "itself" : pairing.y_name),
      folded ? cat("lag modulo ", length) : "lag"};
  const auto at = [&](int64_t lag) { return sums[(lag + length) % length]; };
  for (int64_t begin = first; begin < end; begin += lags_per_bar) {
    int64_t peak = begin;
    for (int64_t lag = begin; lag < std::min(begin + lags_per_bar, end); ++lag) {
      if (std::abs(at(lag)) > std::abs(at(peak))) peak = lag;
    }
    picture.x.push_back(static_cast<double>(peak));
    picture.observed.push_back(at(peak) / std::max(std::sqrt(x_power * y_power), 1.0));
  }
  return picture;
}

}  // namespace rngcheck::contracts
