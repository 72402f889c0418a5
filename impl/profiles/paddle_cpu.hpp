#pragma once

#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

Profile paddle_cpu_profile();

}  // namespace rngcheck::detail
