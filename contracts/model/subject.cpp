#include "contracts/model/subject.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "contracts/support/mix.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

/// Between 0.5 and 1.5 in magnitude, so that no product with it rounds to zero.
double plain_value(DType dtype, uint64_t hash) {
  if (!is_float(dtype)) return static_cast<double>(1 + hash % 100);
  const double magnitude = 0.5 + static_cast<double>(hash >> 12) * 0x1p-52;
  return hash % 2 == 0 ? magnitude : -magnitude;
}

uint64_t edge_bits(DType dtype, uint64_t hash) {
  const uint64_t infinity = bits_of(dtype, INFINITY);
  const uint64_t sign = bits_of(dtype, -0.0);
  // Zero, two subnormals, the largest value and infinity.
  const std::array<uint64_t, 5> magnitudes = {0, 1, 77, infinity - 1, infinity};
  if (hash % 11 == 0) return bits_of(dtype, NAN);
  return magnitudes[hash / 2 % magnitudes.size()] | (hash % 2 == 0 ? 0 : sign);
}

void fill_with_ones(Array& array) {
  if (array.size() == 0) return;
  array.set_value(0, 1);
  const size_t all = array.bytes.size();
  for (size_t done = size_of(array.dtype()); done < all; done *= 2)
    std::copy_n(array.bytes.data(), std::min(done, all - done), array.bytes.data() + done);
}

}  // namespace

Observed SubjectInfo::observation_of(int output) const {
  const auto found = std::ranges::find(observed, output, &Observed::output);
  return found != observed.end() ? *found : Observed{output};
}

std::unique_ptr<Autograd> Subject::autograd(const Trial& /*trial*/) const {
  throw DoesNotApply("no framework works out its gradients");
}

std::optional<Difference> Subject::changed_input(State& /*state*/, const Trial& /*trial*/) const {
  throw DoesNotApply("it holds no inputs");
}

std::vector<Array> Subject::run_rows(const Target& /*target*/, const Trial& /*trial*/,
                                     std::span<const Row> /*rows*/) const {
  throw DoesNotApply("its rows have no seeds of their own");
}

void Subject::make_inputs(const Trial& trial, std::span<Array> inputs) const {
  uint64_t stream = 0;
  for (Array& input : inputs) {
    stream = mix(stream);
    const DType dtype = input.dtype();
    if (trial.inputs == Inputs::ones) {
      fill_with_ones(input);
      continue;
    }
    for (int64_t i = 0, size = input.size(); i < size; ++i) {
      const uint64_t hash = mix(stream + i);
      if (trial.inputs == Inputs::edges && is_float(dtype) && hash % 4 == 0) {
        input.set_bits(i, edge_bits(dtype, mix(hash)));
      } else {
        input.set_value(i, plain_value(dtype, mix(hash)));
      }
    }
  }
}

std::unique_ptr<State> Subject::make_state(const Setting& /*setting*/) const {
  return std::make_unique<State>();
}

void Subject::backward(State& /*state*/, const Invocation& /*forward*/,
                       const Tensor& /*grad_output*/, const Tensor& /*grad_input*/) const {
  throw DoesNotApply("it has no backward pass");
}

std::vector<Counterpart> Subject::counterparts(Backend backend) const {
  const Backend defining = info.backends.front();
  if (backend == defining) return {};
  return {{this, defining, cat("the ", defining, " back end")}};
}

}  // namespace rngcheck::contracts
