#pragma once

#include "contracts/model/subject.hpp"

namespace rngcheck::contracts {

/// Every op of every profile in every dtype, and the operators.
const Subjects& builtin_subjects();

}  // namespace rngcheck::contracts
