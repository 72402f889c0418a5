#pragma once

#include "contracts/model/subject.hpp"

namespace rngcheck::contracts {

/// Appends `multiplex`, `multiplex-grad` and `sequence-erase`, once for each dtype.
void add_operator_subjects(Subjects& subjects);

}  // namespace rngcheck::contracts
