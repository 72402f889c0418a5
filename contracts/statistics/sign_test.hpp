#pragma once

#include <functional>
#include <string>

namespace rngcheck::contracts {

struct SignTest {
  /// At most `alpha` only if the test rejects.
  double p_value = 1;
  int wins = 0;
  int rounds = 0;
};

/// Bets on `evidence` being positive, round after round, until the winnings reach 1 / `alpha` or
/// are nearly gone. If the rounds are independent and each is no likelier to be positive than
/// negative, the winnings are a supermartingale, and by Ville's inequality they ever reach
/// 1 / p with probability at most p. Nothing else is assumed of the distribution.
SignTest sign_test(double alpha, const std::function<double()>& evidence);

/// `confirmed on 41 of 41 fresh pairs of seeds (p <= 3e-11)`
std::string to_text(const SignTest& test);

}  // namespace rngcheck::contracts
