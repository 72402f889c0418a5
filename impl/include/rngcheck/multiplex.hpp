// Row i of the output is row i of candidate ids[i].
//
// All tensors are dense and on one device, and no output overlaps another tensor. The candidates
// share one shape [rows, ...] and dtype. `ids` is i32 or i64, of shape [rows] or [rows, 1].
// An id out of range is refused: on the host before anything is written; on CUDA after the rows
// with good ids have been.
#pragma once

#include <memory>
#include <span>

#include "rngcheck/prepared_operator.hpp"
#include "rngcheck/tensor.hpp"

namespace rngcheck {

/// Returns when `out` is complete.
void multiplex(std::span<const Tensor> candidates, const Tensor& ids, const Tensor& out,
               const Execution& execution = {});

/// Row i of `candidate_grads[ids[i]]` becomes row i of `out_grad`, and every other row zeros.
/// Returns when they are complete.
void multiplex_grad(const Tensor& out_grad, const Tensor& ids,
                    std::span<const Tensor> candidate_grads, const Execution& execution = {});

// On CUDA, a run of either is one kernel launch.
std::unique_ptr<PreparedOperator> prepare_multiplex(std::span<const Tensor> candidates,
                                                    const Tensor& ids, const Tensor& out);
std::unique_ptr<PreparedOperator> prepare_multiplex_grad(const Tensor& out_grad, const Tensor& ids,
                                                         std::span<const Tensor> candidate_grads);

}  // namespace rngcheck
