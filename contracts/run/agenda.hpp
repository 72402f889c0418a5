// Which trials of a plan a time budget has to leave room for, and in what order they run.
#pragma once

#include <cstddef>
#include <vector>

#include "contracts/model/contract.hpp"

namespace rngcheck::contracts {

/// The elements that a trial draws, but for a constant factor.
double work_of(const Trial& trial);

/// Reorders the trials so that any first few of them span the sizes, and returns how many at the
/// front are essential: the small ones, the largest in each factor of 8, the first of each
/// experiment, and the shares that the contract needs.
size_t put_essentials_first(const Contract& contract, std::vector<Trial>& trials);

/// Foretells a trial's time from those that have run, so that none starts which cannot end.
class Pace {
 public:
  void record(const Trial& trial, double seconds);
  double seconds_for(const Trial& trial) const;

 private:
  double fastest_ = 0;
  double largest_work_ = 0;
  double its_seconds_ = 0;
};

}  // namespace rngcheck::contracts
