#include "impl/profiles/common/op_infos.hpp"

namespace rngcheck::detail {

OpInfo counter_op(std::string name, DType dtype, Params defaults, std::vector<Params> examples,
                  Evidence evidence) {
  return {.name = std::move(name),
          .dtype = dtype,
          .defaults = std::move(defaults),
          .examples = std::move(examples),
          .backends = {Backend::reference, Backend::cuda},
          .invariances = {.alignment = true, .strides = true, .launch = true},
          .evidence = evidence};
}

OpInfo counter_uniform_op(DType dtype, Evidence evidence) {
  return counter_op("uniform", dtype, {{"low", 0.0}, {"high", 1.0}},
                    {{{"low", -2.5}, {"high", 7.25}}}, evidence);
}

OpInfo counter_normal_op(DType dtype, Evidence evidence) {
  return counter_op("normal", dtype, {{"mean", 0.0}, {"std", 1.0}}, {{{"mean", 3.0}, {"std", 0.5}}},
                    evidence);
}

OpInfo counter_bernoulli_op(DType dtype, Evidence evidence) {
  return counter_op("bernoulli", dtype, {{"p", 0.5}}, {{{"p", 0.3125}}}, evidence);
}

OpInfo counter_dropout_op(DType dtype, Evidence evidence) {
  OpInfo op = counter_op("dropout", dtype, {{"p", 0.5}}, {{{"p", 0.1}}}, evidence);
  op.invariances.in_place = true;
  return op;
}

}  // namespace rngcheck::detail
