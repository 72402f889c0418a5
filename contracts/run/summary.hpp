// The jobs that a subject gives rise to.
#pragma once

#include "contracts/run/messages.hpp"

namespace rngcheck::contracts {

SubjectSummary summarize(const Subject& subject);

/// A skip for each contract, for a CUDA file that cannot even be compiled or loaded here.
std::vector<Result> unloaded_results(const std::string& file, const Unavailable& reason);

}  // namespace rngcheck::contracts
