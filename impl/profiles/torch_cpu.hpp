#pragma once

#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

Profile torch_cpu_profile();

}  // namespace rngcheck::detail
