#include "contracts/statistics/sign_test.hpp"

#include <algorithm>
#include <functional>
#include <string>

#include "rngcheck/text.hpp"

namespace rngcheck::contracts {

SignTest sign_test(double alpha, const std::function<double()>& evidence) {
  // This stake gains on evidence that is positive more than 73% of the time.
  constexpr double kStake = 0.8;
  constexpr double kBroke = 0.02;
  constexpr int kMostRounds = 2000;
  constexpr int kMostOpeningTies = 24;

  SignTest test;
  double wealth = 1;
  int losses = 0;
  while (test.p_value > alpha && wealth > kBroke && test.rounds < kMostRounds) {
    const double value = evidence();
    ++test.rounds;
    test.wins += value > 0 ? 1 : 0;
    losses += value < 0 ? 1 : 0;
    if (value != 0) wealth *= value > 0 ? 1 + kStake : 1 - kStake;
    test.p_value = std::min(test.p_value, 1 / wealth);
    if (test.rounds > kMostOpeningTies * (test.wins + losses + 1)) break;
  }
  return test;
}

std::string to_text(const SignTest& test) {
  return cat("confirmed on ", test.wins, " of ", test.rounds,
             " fresh pairs of seeds (p <= ", rounded(test.p_value, 1), ')');
}

}  // namespace rngcheck::contracts
