#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "contracts/model/subject.hpp"

namespace rngcheck::contracts {

/// What the store keeps of one output.
struct Digest {
  std::string sha256;
  /// Bits in hex, by index.
  std::map<int64_t, std::string> samples;

  bool operator==(const Digest&) const = default;
};

struct GoldenCase {
  std::string subject;
  Trial trial;
  /// Where it was recorded, if upstream. Such a case is never rewritten.
  std::string recorded_from;
  std::optional<uint64_t> offset_after;
  std::vector<Digest> outputs;
  /// How far off the samples may be for having been published with few digits.
  double within = 0;

  /// The subject and the inputs, as they stand in the store.
  std::string key() const;
  bool operator==(const GoldenCase&) const = default;
};

GoldenCase make_case(const std::string& subject, const Trial& trial, const Outcome& outcome);

std::string to_text(const GoldenCase& pinned);
GoldenCase parse_case(const std::vector<std::string>& words);

}  // namespace rngcheck::contracts
