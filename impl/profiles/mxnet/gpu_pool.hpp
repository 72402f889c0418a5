// One of MXNet's pools of 32768 Philox states. A state amounts to a position and two spare
// normals, and a call treats neighbours alike, so the pool is kept as runs of equal states.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "impl/base/mxnet_pool.hpp"
#include "impl/base/state_bytes.hpp"

namespace rngcheck::detail {

class MxnetGpuPool {
 public:
  struct Cursor {
    /// Words used so far.
    uint64_t position = 0;
    /// Where the pair starts whose second normal is still held: for f16 and f32, then for f64.
    std::array<std::optional<uint64_t>, 2> spares;

    const std::optional<uint64_t>& spare(DType dtype) const { return spares[dtype == DType::f64]; }
    bool operator==(const Cursor&) const = default;
  };

  struct Run {
    /// One past its last state. It starts where the run before ends.
    int64_t end = kMxnetGpuStates;
    Cursor cursor;
  };

  const std::vector<Run>& runs() const { return runs_; }
  /// The pool after a call of `n` elements. Refuses to take a state past 2^64 words.
  MxnetGpuPool after(const MxnetDraw& draw, int64_t n) const;

  void write(StateWriter& writer) const;
  static MxnetGpuPool read(StateReader& reader);

 private:
  std::vector<Run> runs_ = {Run{}};
};

}  // namespace rngcheck::detail
