#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "contracts/model/subject.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/subject.h"

namespace rngcheck::contracts {

/// The state of a user's kernel.
class KernelState : public State {
 public:
  /// Sets the members of `call` that carry the state.
  virtual void lend(rngcheck_call& /*call*/) const {}
  /// For RNGCHECK_PER_ROW, after `lend`.
  virtual std::vector<rngcheck_position> row_positions(const rngcheck_call& call) const;
  /// After a call that succeeded.
  virtual void called(const Trial& /*trial*/) {}
};

/// A position that the harness moves on by `advance`. If `readable_on_device`, captured calls get
/// it through device memory.
std::unique_ptr<KernelState> make_position_state(std::function<uint64_t(const Trial&)> advance,
                                                 bool readable_on_device);

/// One that gives each row the position that was chosen for it.
std::unique_ptr<KernelState> make_rows_state(std::span<const Row> rows);
std::unique_ptr<KernelState> make_opaque_state(const rngcheck_state_type& type);

}  // namespace rngcheck::contracts
