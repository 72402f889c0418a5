#include "impl/profiles/standard_ops.hpp"
#include <cstdint>
#include <span>
#include <vector>

#include "impl/api/operator_rules.hpp"

namespace rngcheck::detail {

namespace {

StatedLaw kept_elements(const Params& params) {
  return {"bernoulli", {{"p", 1 - real_param(params, "p")}}};
}

}  // namespace

const OpDefinition& bits_op() {
  static const OpDefinition op{
      .name = "bits", .law = "bits", .as_portable = [](const Params&) -> Law { return Bits{}; }};
  return op;
}

const OpDefinition& uniform_op() {
  static const OpDefinition op{.name = "uniform",
                               .law = "uniform",
                               .defaults = {{"low", 0.0}, {"high", 1.0}},
                               .examples = {{{"low", -2.5}, {"high", 7.25}}},
                               .as_portable = [](const Params& params) -> Law {
                                 return Uniform{real_param(params, "low"),
                                                real_param(params, "high")};
                               }};
  return op;
}

const OpDefinition& normal_op() {
  static const OpDefinition op{.name = "normal",
                               .law = "normal",
                               .defaults = {{"mean", 0.0}, {"std", 1.0}},
                               .examples = {{{"mean", 3.0}, {"std", 0.5}}},
                               .as_portable = [](const Params& params) -> Law {
                                 return Normal{real_param(params, "mean"),
                                               real_param(params, "std")};
                               }};
  return op;
}

const OpDefinition& exponential_op() {
  static const OpDefinition op{.name = "exponential",
                               .law = "exponential",
                               .defaults = {{"rate", 1.0}},
                               .examples = {{{"rate", 1.5}}},
                               .as_portable = [](const Params& params) -> Law {
                                 return Exponential{real_param(params, "rate")};
                               }};
  return op;
}

const OpDefinition& truncated_normal_op() {
  static const OpDefinition op{
      .name = "truncated-normal",
      .law = "truncated-normal",
      .defaults = {{"mean", 0.0}, {"std", 1.0}, {"low", -2.0}, {"high", 2.0}},
      .examples = {{{"mean", 1.0}, {"std", 0.5}, {"low", 0.5}, {"high", 2.5}}},
      .as_portable = [](const Params& params) -> Law {
        return TruncatedNormal{real_param(params, "mean"), real_param(params, "std"),
                               real_param(params, "low"), real_param(params, "high")};
      }};
  return op;
}

const OpDefinition& bernoulli_op() {
  static const OpDefinition op{.name = "bernoulli",
                               .law = "bernoulli",
                               .defaults = {{"p", 0.5}},
                               .examples = {{{"p", 0.3125}}},
                               .as_portable = [](const Params& params) -> Law {
                                 return Bernoulli{real_param(params, "p")};
                               }};
  return op;
}

const OpDefinition& randint_op() {
  static const OpDefinition op{.name = "randint",
                               .law = "randint",
                               .defaults = {{"low", Randint{}.low}, {"high", Randint{}.high}},
                               .examples = {{{"low", int64_t{-5}}, {"high", int64_t{1000}}}},
                               .as_portable = [](const Params& params) -> Law {
                                 return Randint{integer_param(params, "low"),
                                                integer_param(params, "high")};
                               }};
  return op;
}

const OpDefinition& dropout_op() {
  static const OpDefinition op{
      .name = "dropout",
      .law = "dropout",
      .defaults = {{"p", 0.5}},
      .examples = {{{"p", 0.1}}},
      .as_portable = [](const Params& params) -> Law { return Dropout{real_param(params, "p")}; },
      .inputs = {{"input", &Operands::input}},
      .extra_outputs = {
          {.name = "mask", .place = &Operands::mask, .dtype = DType::u8, .law = kept_elements}}};
  return op;
}

const OpDefinition& permutation_op() {
  static const OpDefinition op{.name = "permutation",
                               .law = "permutation",
                               .validate_shape = [](std::span<const int64_t> shape, DType dtype) {
                                 validate_permutation(shape, dtype, {.n = element_count(shape)});
                               }};
  return op;
}

int64_t longest_permutation(DType dtype) {
  return dtype == DType::i32 ? int64_t{1} << 31 : portable::kLongestPermutation;
}

std::vector<const OpDefinition*> standard_ops() {
  return {&bits_op(),      &uniform_op(), &normal_op(),  &exponential_op(), &truncated_normal_op(),
          &bernoulli_op(), &randint_op(), &dropout_op(), &permutation_op()};
}

}  // namespace rngcheck::detail
