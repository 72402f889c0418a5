// The approximate instructions of an NVIDIA GPU's special function unit, bit for bit.
// docs/gpu-models.md describes the unit, and names the GPUs on which these were confirmed.
#pragma once

namespace rngcheck::reference {

/// `sin.approx.f32` and `cos.approx.f32`, which are `__sinf` and `__cosf`, on [0, 8].
float sfu_sin(float angle);
float sfu_cos(float angle);

/// `lg2.approx.f32`, for a positive normal number.
float sfu_log2(float x);

/// `sqrt.approx.ftz.f32`, for a positive normal number or a zero.
float sfu_sqrt(float x);

/// `rcp.approx.ftz.f64`, on [1, 4). It reads and writes only the high word.
double sfu_reciprocal(double x);

}  // namespace rngcheck::reference
