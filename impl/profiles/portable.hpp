#pragma once

#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

Profile portable_profile();

}  // namespace rngcheck::detail
