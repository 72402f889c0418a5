// Whether two outputs, or the parts of one, are related. Four searches name suspects; only a
// sign test on fresh seeds convicts.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "contracts/model/effort.hpp"
#include "contracts/model/failure.hpp"
#include "contracts/model/subject.hpp"

namespace rngcheck::contracts {

struct Pairing {
  /// Both outputs under a seed, valid until the next draw. Within one call they are one array.
  std::function<std::pair<const Array*, const Array*>(uint64_t seed)> draw;
  /// For messages, such as "the first call".
  std::string x_name;
  std::string y_name;
  /// Fewer repeated elements than this, or than half of them all, are left alone.
  int64_t least_repeats = 1;
};

/// Throws TooLittleData if the outputs vary too little for even a whole copy to show.
std::optional<Failure> find_dependence(const Pairing& pairing, uint64_t seed, double alpha,
                                       Effort effort);

/// The correlation at each lag, pooled over seeds if the outputs are short.
Picture correlation_picture(const Pairing& pairing, uint64_t seed);

}  // namespace rngcheck::contracts
