// The operators of the `portable` stream, which has the same bits on every back end:
//
//   Generator generator(Device::cpu(), 42);
//   portable::fill(Tensor::flat(weights, DType::f32, n), Normal{0, 0.02}, generator);
//
// A call checks all of its arguments before it reserves a word or writes an element.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>

#include "rngcheck/generator.hpp"
#include "rngcheck/law.hpp"
#include "rngcheck/prepared_operator.hpp"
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

/// Rounds f32 to the dtype of `out`, f16 or bf16, up or down so that the mean is the input. It
/// uses a word for each element.
void stochastic_round(const Tensor& out, const Tensor& input, Source source = {},
                      const Execution& execution = {});

/// What a permutation of any length, or a part of one, adds to the offset.
inline constexpr uint64_t kPermutationWords = 4;
inline constexpr int64_t kLongestPermutation = int64_t{1} << 40;

/// The elements from `first` on of a permutation of `n`.
struct Shard {
  int64_t n = 0;
  int64_t first = 0;
};

/// Fills `out`, which is i32 or i64 and has one axis, with its indices in a random order.
void permutation(const Tensor& out, Source source = {}, const Execution& execution = {});
/// Only as many elements as `out` has, in time and memory that do not depend on `shard.n`.
void permutation_shard(const Tensor& out, Shard shard, Source source = {},
                       const Execution& execution = {});

/// The tensors may have any strides.
struct CategoricalOperands {
  /// f32, f16 or bf16, of shape [..., classes]. The other tensors have the shape [...].
  Tensor weights;
  /// Integers of 32 or 64 bits, taken modulo 2^64. No two offsets share a word.
  Tensor seeds;
  Tensor offsets;
  /// i64
  Tensor out;
  /// Whether `weights` holds their logarithms, plus any constant.
  bool logits = false;
};

/// Draws a class for each row, from that row's weights, seed and offset alone, and returns when
/// `out` is complete. A bad row is refused: on the host before anything is written; on CUDA after
/// the others have been drawn, and it has been given -1.
void categorical(const CategoricalOperands& operands, const Execution& execution = {});
/// The same for loops and graphs, without the wait.
std::unique_ptr<PreparedOperator> prepare_categorical(const CategoricalOperands& operands);

}  // namespace rngcheck::portable
