// A framework's ops as one table, which both declares them and says how each is drawn. So a profile
// cannot list an op that it has no rule for.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "impl/profiles/standard_ops.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {

inline std::vector<DType> float_dtypes() {
  return {DType::f16, DType::bf16, DType::f32, DType::f64};
}

template <class Rule>
struct OpRow {
  const OpDefinition& op;
  std::vector<DType> dtypes;
  /// What the profile's generator needs to draw it.
  Rule rule;
  /// Changes what differs from the profile's usual op; may be null.
  void (*declare)(OpInfo&) = nullptr;
};

template <class Rule>
using OpTable = std::vector<OpRow<Rule>>;

/// Each op runs on the reference and CUDA, is confirmed by a real run, and depends on neither
/// alignment, strides, launch shape nor running in place; until `declare_usual`, and then its own
/// row, says otherwise.
template <class Rule>
std::vector<OpInfo> declared_ops(const OpTable<Rule>& table,
                                 const std::function<void(OpInfo&)>& declare_usual = {}) {
  std::vector<OpInfo> ops;
  for (const OpRow<Rule>& row : table) {
    for (const DType dtype : row.dtypes) {
      OpInfo op{.name = row.op.name,
                .dtype = dtype,
                .defaults = row.op.defaults,
                .examples = row.op.examples,
                .backends = {Backend::reference, Backend::cuda},
                .invariances = {.alignment = true,
                                .strides = true,
                                .launch = true,
                                .in_place = !row.op.inputs.empty()},
                .evidence = Evidence::real_run,
                .definition = &row.op};
      if (declare_usual) declare_usual(op);
      if (row.declare != nullptr) row.declare(op);
      ops.push_back(std::move(op));
    }
  }
  return ops;
}

template <class Rule>
const Rule& rule_for(const OpTable<Rule>& table, const Request& request) {
  std::vector<std::string> names;
  for (const OpRow<Rule>& row : table) {
    if (request.op == row.op.name) return row.rule;
    names.emplace_back(row.op.name);
  }
  refuse_unknown("op", request.op, names);
}

}  // namespace rngcheck::detail
