// The ops that several profiles have. One that a single profile has is defined in that profile.
#pragma once

#include <cstdint>
#include <vector>

#include "impl/profiles/op_definition.hpp"

namespace rngcheck::detail {

const OpDefinition& bits_op();
const OpDefinition& uniform_op();
const OpDefinition& normal_op();
const OpDefinition& exponential_op();
const OpDefinition& truncated_normal_op();
const OpDefinition& bernoulli_op();
const OpDefinition& randint_op();
const OpDefinition& dropout_op();
const OpDefinition& permutation_op();

/// The most elements that a permutation in this dtype can have, whoever makes it.
int64_t longest_permutation(DType dtype);

std::vector<const OpDefinition*> standard_ops();

}  // namespace rngcheck::detail
