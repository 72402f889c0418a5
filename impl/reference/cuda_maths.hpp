// Functions of CUDA's maths library, bit for bit, on the arguments that the profiles give them.
// docs/gpu-models.md names the toolkits and GPUs on which they were confirmed.
#pragma once

#include <array>

namespace rngcheck::reference {

/// `logf` and `log`, for a positive normal number.
float cuda_log(float x);
double cuda_log(double x);

/// `__logf`, for a positive normal number.
float cuda_fast_log(float x);

/// `cosf` on [0, 8].
float cuda_cos(float angle);

/// `sincospi` on [0, 2], sine first.
std::array<double, 2> cuda_sincospi(double half_turns);

}  // namespace rngcheck::reference
