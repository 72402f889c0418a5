#include <vector>
#include "impl/profiles/profiles.hpp"

namespace rngcheck {

const std::vector<Profile>& profiles() {
  // clang-format off
  static const std::vector<Profile> all = {
      // One line a profile.
      detail::portable_profile(),
      detail::torch_cuda_profile(detail::TorchVersion::v2_11),
      detail::torch_cpu_profile(detail::TorchVersion::v2_11),
      detail::paddle_cuda_profile(),
      detail::paddle_cpu_profile(),
      detail::mxnet_cuda_profile(),
      detail::mxnet_cpu_profile(),
      detail::curand_philox_profile(),
      detail::curand_xorwow_profile(),
      detail::curand_mtgp32_profile(),
      detail::triton_profile(),
      detail::jax_profile(),
      detail::torch_cuda_profile(detail::TorchVersion::v2_16),
      detail::torch_cpu_profile(detail::TorchVersion::v2_16),
  };
  // clang-format on
  return all;
}

}  // namespace rngcheck
