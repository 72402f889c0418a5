#include "rngcheck/multiplex.hpp"
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <vector>

#include "impl/api/operator_rules.hpp"
#include "impl/base/multiplex_backends.hpp"
#include "impl/shared/integer_list.hpp"
#include "rngcheck/config.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck {
namespace {

using detail::Access;
using detail::NamedTensor;
using detail::Routing;

/// The branches, then the merged tensor, then the ids.
std::vector<NamedTensor> named_tensors(const Routing& routing) {
  const bool forward = routing.pass == Routing::Pass::forward;
  std::vector<NamedTensor> named;
  named.reserve(routing.branches.size() + 2);
  for (const Tensor& branch : routing.branches) {
    named.push_back({branch, cat(forward ? "candidate " : "candidate gradient ", named.size()),
                     forward ? Access::read : Access::write});
  }
  named.push_back({routing.merged, forward ? "the output" : "the output's gradient",
                   forward ? Access::write : Access::read});
  named.push_back({routing.ids, "ids", Access::read});
  return named;
}

void validate_tensors(const Routing& routing) {
  if (routing.branches.empty()) refuse("multiplex needs at least one candidate");
  const std::vector<NamedTensor> named = named_tensors(routing);
  detail::validate_together(named);
  for (size_t i = 1; i <= routing.branches.size(); ++i) {
    detail::validate_same_shape_and_dtype(named[i], named.front());
  }
  if (routing.merged.rank == 0) refuse(named.front().name, " is a scalar; it must have rows");
  detail::validate_integer_list(named.back());
  if (routing.ids.size() != routing.rows()) {
    refuse("there are ", routing.ids.size(), " ids for ", routing.rows(), " rows; give one a row");
  }
}

void validate_ids(const Routing& routing) {
  const detail::IntegerList ids(routing.ids);
  const int64_t candidates = std::ssize(routing.branches);
  for (int64_t row = 0; row < ids.size; ++row) {
    if (ids[row] < 0 || ids[row] >= candidates) detail::refuse_id(row, ids[row], candidates);
  }
}

std::unique_ptr<PreparedOperator> prepare_routing(const Routing& routing) {
  validate_tensors(routing);
  if (routing.merged.device.is_cuda()) {
    cuda::require_device(routing.merged.device.index);
    if constexpr (kHasCuda) return cuda::prepare(routing);
  }
  return detail::on_host([routing](const Execution& execution) {
    validate_ids(routing);
    if (execution.backend == Backend::reference) return reference::route(routing);
    cpu::route(routing, execution.workers);
  });
}

}  // namespace

std::unique_ptr<PreparedOperator> prepare_multiplex(std::span<const Tensor> candidates,
                                                    const Tensor& ids, const Tensor& out) {
  return prepare_routing(
      {Routing::Pass::forward, {candidates.begin(), candidates.end()}, ids, out});
}

std::unique_ptr<PreparedOperator> prepare_multiplex_grad(const Tensor& out_grad, const Tensor& ids,
                                                         std::span<const Tensor> candidate_grads) {
  return prepare_routing(
      {Routing::Pass::gradient, {candidate_grads.begin(), candidate_grads.end()}, ids, out_grad});
}

void multiplex(std::span<const Tensor> candidates, const Tensor& ids, const Tensor& out,
               const Execution& execution) {
  detail::run_once(out.device, execution, [&] { return prepare_multiplex(candidates, ids, out); });
}

void multiplex_grad(const Tensor& out_grad, const Tensor& ids,
                    std::span<const Tensor> candidate_grads, const Execution& execution) {
  detail::run_once(out_grad.device, execution,
                   [&] { return prepare_multiplex_grad(out_grad, ids, candidate_grads); });
}

}  // namespace rngcheck
