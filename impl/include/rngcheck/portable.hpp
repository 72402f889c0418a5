// The operators of the `portable` stream, which has the same bits on every back end:
//
//   Generator generator(Device::cpu(), 42);
//   portable::fill(Tensor::flat(weights, DType::f32, n), Normal{0, 0.02}, generator);
//
// A call checks all of its arguments before it reserves a word or writes an element.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "rngcheck/generator.hpp"
#include "rngcheck/law.hpp"
#include "rngcheck/tensor.hpp"

namespace rngcheck::portable {

/// Where a call's words come from.
struct Source {
  /// The default generator of the output's device.
  Source() = default;
  Source(Generator& generator) : from(&generator) {}
  Source(DeviceGenerator& generator) : from(&generator) {}
  /// A fixed place in the stream. No generator moves.
  Source(Position position) : from(position) {}

  std::variant<std::monostate, Generator*, DeviceGenerator*, Position> from;
};

/// What a call of `n` elements adds to the offset. Refuses a law or dtype that the call would.
uint64_t words_used(const Law& law, DType dtype, int64_t n);

/// Draws from any law but Dropout.
void fill(const Tensor& out, const Law& law, Source source = {}, const Execution& execution = {});

/// Draws each u8 with its own probability. `p` is of any float dtype, and its strides may be 0.
/// On the host a value outside [0, 1] is refused. On a GPU, where that would need a
/// synchronisation, one above 1 counts as 1, and a negative one or NaN as 0.
void bernoulli(const Tensor& out, const Tensor& p, Source source = {},
               const Execution& execution = {});

/// `input` may be `out` itself. `mask` is u8, and gets 1 where the input is kept.
void dropout(const Tensor& out, const std::optional<Tensor>& mask, const Tensor& input, Dropout law,
             Source source = {}, const Execution& execution = {});

/// Scales `out_gradient` where `mask` is not 0, and gives +0 elsewhere. It may run in place.
void dropout_backward(const Tensor& input_gradient, const Tensor& mask, const Tensor& out_gradient,
                      Dropout law, const Execution& execution = {});

}  // namespace rngcheck::portable
