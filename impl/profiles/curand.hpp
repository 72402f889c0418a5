// The streams of cuRAND's host API in its default ordering: docs/profiles/curand.md.
#pragma once

#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

Profile curand_philox_profile();
Profile curand_xorwow_profile();
Profile curand_mtgp32_profile();

}  // namespace rngcheck::detail
