// Whether a value follows its seed: under consecutive seeds it stays put, or moves in even steps.
#pragma once

#include <span>
#include <vector>

namespace rngcheck::contracts {

class Succession {
 public:
  /// Values are judged by their rank among these.
  explicit Succession(std::vector<double> pilot);

  /// 1 if the ranks go round in equal steps, and near 0 for many independent values.
  double regularity(std::span<const double> values) const;

 private:
  std::vector<double> pilot_;
};

}  // namespace rngcheck::contracts
