#pragma once

#include <stdexcept>
#include <vector>
#include "contracts/golden/store.hpp"

namespace rngcheck::contracts {

/// On a larger machine the case is as good as ever, so it is neither a failure nor obsolete.
class CaseTooLarge : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

/// `evaluate`, or CaseTooLarge.
Outcome evaluate_case(Target target, const Trial& trial);

/// The inputs that a store has for this subject, less those kept for another GPU.
std::vector<Trial> pinned_trials(const Subject& subject, const GoldenStore& store);

/// The inputs that every store should have for this subject, and that this one lacks.
std::vector<Trial> missing_trials(Target target, const GoldenStore& store);

/// The subject's own cases as they come out today.
struct Recording {
  std::vector<GoldenCase> cases;
  /// Those in the store whose inputs it no longer takes.
  std::vector<GoldenCase> obsolete;
};

Recording record(const Subject& subject, const GoldenStore& store);

}  // namespace rngcheck::contracts
