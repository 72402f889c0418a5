// What MXNet's CPU and GPU profiles share.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>
#include "impl/base/mxnet_pool.hpp"
#include "rngcheck/profile.hpp"

namespace rngcheck::detail {

/// The key of pool number `pool` of the first device.
uint32_t mxnet_key(uint64_t seed, uint32_t pool);

/// The f32 that an MXNet operator gets when Python passes it `value`: not always the nearest.
float mxnet_parameter(double value, std::string_view name);

/// Refuses parameters that MXNet refuses.
MxnetDraw mxnet_draw(const Request& request);

/// Bits, uniform and normal from a pool of so many states, on the reference and CUDA.
std::vector<OpInfo> mxnet_ops(int64_t pool_states, const Flaw& seeds);

}  // namespace rngcheck::detail
