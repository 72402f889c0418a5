#pragma once

#include <cstdint>
#include <functional>

#include "rngcheck/tensor.hpp"

namespace rngcheck {
namespace detail {

/// Makes element i of `out`, which is not empty, from word `first + i` of the seed's stream: as
/// bits if it is u32, else as a uniform. It may remember where it stopped, to go on from there.
using CurandFill =
    std::function<void(uint64_t seed, uint64_t first, const Tensor& out, const Execution&)>;

enum class CurandEngine { philox, xorwow, mtgp32 };

}  // namespace detail

namespace reference {
detail::CurandFill make_curand_fill(detail::CurandEngine engine);
}
namespace cuda {
void fill_curand_philox(uint64_t seed, uint64_t first, const Tensor& out, const Execution&);
void fill_curand_xorwow(uint64_t seed, uint64_t first, const Tensor& out, const Execution&);
detail::CurandFill make_curand_mtgp32_fill();
}  // namespace cuda

}  // namespace rngcheck
