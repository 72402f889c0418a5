#pragma once

#include "contracts/model/subject.hpp"

namespace rngcheck::contracts {

/// `portable:categorical`, for each dtype of its weights. Each row has a seed of its own, so it is
/// no call on a profile's generator.
void add_categorical_subjects(Subjects& subjects);

}  // namespace rngcheck::contracts
