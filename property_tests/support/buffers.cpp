#include "property_tests/support/buffers.hpp"
#include <cstdint>
#include <iterator>
#include <optional>
#include <vector>

#include "impl/reference/elements.hpp"

namespace rngcheck::testing {

Buffer::Buffer(Backend backend, DType dtype, const std::vector<uint64_t>& bits)
    : host_(bits.size() * size_of(dtype)),
      tensor_(Tensor::flat(host_.data(), dtype, std::ssize(bits))) {
  for (int64_t i = 0; i < std::ssize(bits); ++i) reference::store_bits(tensor_, i, bits[i]);
  if (backend != Backend::cuda) return;
  device_ = cuda::allocate(host_.size(), 0);
  cuda::copy(device_->get(), host_.data(), host_.size(), nullptr);
  cuda::synchronize(nullptr);
  tensor_.data = device_->get();
  tensor_.device = Device::cuda();
}

std::vector<uint64_t> Buffer::bits() const {
  if (device_) {
    cuda::synchronize_device(0);
    cuda::copy(host_.data(), device_->get(), host_.size(), nullptr);
    cuda::synchronize(nullptr);
  }
  const Tensor host = Tensor::flat(host_.data(), tensor_.dtype, tensor_.size());
  std::vector<uint64_t> bits(host.size());
  for (int64_t i = 0; i < std::ssize(bits); ++i) bits[i] = reference::load_bits(host, i);
  return bits;
}

std::vector<double> Buffer::values() const {
  std::vector<double> values;
  for (const uint64_t element : bits()) values.push_back(value_of(tensor_.dtype, element));
  return values;
}

Buffer draw(ProfileGenerator& generator, const Request& request, Backend backend) {
  Buffer out(backend, request.dtype, request.n);
  std::optional<Buffer> input;
  Operands operands{.out = out.tensor()};
  if (request.op == "dropout") {
    input.emplace(backend, request.dtype, request.n, bits_of(request.dtype, 1));
  } else if (request.op == "stochastic-round") {
    input.emplace(backend, DType::f32, request.n, bits_of(DType::f32, 1.0 / 3));
  }
  if (input) operands.input = input->tensor();
  generator.draw(request, operands, {.backend = backend});
  if (backend == Backend::cuda) cuda::synchronize(nullptr);
  return out;
}

}  // namespace rngcheck::testing
