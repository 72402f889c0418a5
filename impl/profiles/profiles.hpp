// Each is defined in the folder of its framework.
#pragma once

#include "impl/profiles/torch/versions.hpp"
#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

Profile portable_profile();
Profile torch_cuda_profile(TorchVersion version);
Profile torch_cpu_profile(TorchVersion version);
Profile paddle_cuda_profile();
Profile paddle_cpu_profile();
Profile mxnet_cuda_profile();
Profile mxnet_cpu_profile();
Profile curand_philox_profile();
Profile curand_xorwow_profile();
Profile curand_mtgp32_profile();
Profile triton_profile();
Profile jax_profile();

}  // namespace rngcheck::detail
