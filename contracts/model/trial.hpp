#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/model/experiment.hpp"
#include "rngcheck/device.hpp"
#include "rngcheck/dtype.hpp"
#include "rngcheck/params.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {

using rngcheck::to_text;

using Shape = std::vector<int64_t>;

/// What the output depends on besides the state and the shape.
struct Setting {
  Params params;
  std::optional<GpuGeometry> geometry;

  /// As they are written, so 3 equals 3.0.
  bool operator==(const Setting& other) const;
};

/// `gpu` is empty, a model such as "a100", or SMs and their threads such as "108x2048".
Setting parse_setting(const std::map<std::string, std::string>& params, std::string_view gpu);

/// What input tensors hold: ones, varied values other than zero, or also zeros, NaN and the like.
enum class Inputs { ones, plain, edges };

/// How every tensor of a call lies in memory.
struct Placement {
  /// Elements past a 256-byte boundary.
  int lead = 0;
  /// The innermost stride. Negative reverses that axis.
  int step = 1;
  /// Unused elements after each run of an axis.
  int pad = 0;
  /// The first axis is the innermost.
  bool transposed = false;
  /// The first output is the first input.
  bool in_place = false;

  bool operator==(const Placement&) const = default;
};

/// Only these elements of the call's first output.
struct Part {
  int64_t first = 0;
  int64_t count = 0;

  bool operator==(const Part&) const = default;
};

/// Everything that one check of one contract depends on.
struct Trial {
  Shape shape;
  uint64_t seed = 0;
  uint64_t subsequence = 0;
  uint64_t offset = 0;
  Setting setting;
  Inputs inputs = Inputs::ones;
  /// The sizes of calls that come first.
  std::vector<int64_t> earlier;
  std::optional<Part> part;
  Placement placement;
  int workers = 0;
  Experiment experiment;
  /// The output that a statistical contract looks at.
  int output = 0;

  int64_t size() const;
  bool operator==(const Trial&) const = default;
};

/// `shape=3x5 seed=7 param.p=0.5`: space-separated, with defaults left out.
std::string to_text(const Trial& trial);
Trial parse_trial(const std::vector<std::string>& fields);

/// Splits `key=value`, and refuses anything else.
std::pair<std::string, std::string> split_field(std::string_view field);

}  // namespace rngcheck::contracts
