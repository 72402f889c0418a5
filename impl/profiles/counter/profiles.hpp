#pragma once

#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

Profile torch_cuda_profile();
Profile paddle_cuda_profile();
Profile triton_profile();
Profile jax_profile();

}  // namespace rngcheck::detail
