#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "contracts/model/subject.hpp"
#include "rngcheck/subject.h"

namespace rngcheck::contracts {

/// An `rngcheck_subject` with its arrays copied out.
struct KernelDeclaration {
  rngcheck_subject c{};
  std::string name;
  std::vector<rngcheck_axis> axes;
  std::vector<rngcheck_operand> inputs;
  std::vector<rngcheck_operand> outputs;
  /// Keeps `c.user` alive.
  std::shared_ptr<const void> owner;
  std::string remark;
  /// It was built so that it can be told of another GPU.
  bool can_launch_as = false;

  bool promises(uint32_t flag) const { return (c.promises & flag) != 0; }
  bool on_gpu() const { return c.device == RNGCHECK_CUDA; }

  /// Refuses a declaration that is incomplete or contradicts itself.
  SubjectInfo info() const;
  /// The axes of the call that an operand spans.
  std::vector<int> axes_spanned(const rngcheck_operand& operand) const;
  Signature signature(const Shape& shape) const;
};

DType dtype_of(rngcheck_dtype dtype);

}  // namespace rngcheck::contracts
