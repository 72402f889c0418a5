// Whether two outputs, or the parts of one, are related. Four searches name suspects; only a
// sign test on fresh seeds convicts.
#pragma once

#include <cstdint>
#include <optional>

#include "contracts/model/effort.hpp"
#include "contracts/model/failure.hpp"
#include "contracts/model/subject.hpp"
#include "contracts/statistics/crossings.hpp"

namespace rngcheck::contracts {

/// Throws TooLittleData if the outputs vary too little for even a whole copy to show.
std::optional<Failure> find_dependence(const Pairing& pairing, uint64_t seed, double alpha,
                                       Effort effort);

/// The correlation at each lag, pooled over seeds if the outputs are short.
Picture correlation_picture(const Pairing& pairing, uint64_t seed);

}  // namespace rngcheck::contracts
