#include "contracts/calling/guarded_buffer.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "contracts/device/memory.hpp"
#include "contracts/model/subject.hpp"
#include "contracts/support/recycling.hpp"
#include "impl/reference/elements.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::contracts {
namespace {

constexpr size_t kFrontGuard = 4096;
/// A whole thread block that overruns with vector stores stays inside this.
constexpr size_t kBackGuard = 32768;

/// Beyond the guards lie pages that fault, so that a long overrun cannot reach our own data.
std::shared_ptr<void> allocate_on_host(size_t bytes, bool recycles) {
  void* const memory = recycles ? take_block(bytes) : map_fenced(bytes);
  if (memory == nullptr) return nullptr;
  return {memory,
          [=](void* held) { recycles ? return_block(held, bytes) : unmap_fenced(held, bytes); }};
}

std::shared_ptr<void> allocate_on_gpu(size_t bytes, void* stream, Handling handling) {
  if (handling.recycles && handling.judges_on_gpu) {
    if (auto memory = device::try_allocate(bytes, stream)) return memory;
  }
  try {
    return cuda::allocate(bytes, 0);
  } catch (const DeviceError&) {
    cuda::synchronize_device(0);  // Throws again if the context is broken, not just full.
    return nullptr;
  }
}

Shape strides_for(const Shape& shape, const Placement& placement) {
  Shape strides(shape.size());
  int64_t stride = std::abs(placement.step);
  for (size_t depth = 0; depth < shape.size(); ++depth) {
    const size_t axis = placement.transposed ? depth : shape.size() - 1 - depth;
    strides[axis] = depth == 0 ? placement.step : stride;
    stride = stride * std::max<int64_t>(shape[axis], 1) + placement.pad;
  }
  return strides;
}

}  // namespace

void copy_bytes(void* to, const void* from, size_t bytes, Backend backend, void* stream) {
  if (bytes == 0) return;
  if (backend == Backend::cuda) {
    cuda::copy(to, from, bytes, stream);
    cuda::synchronize(stream);
  } else {
    std::memcpy(to, from, bytes);
  }
}

uint64_t repeated(uint8_t byte, DType dtype) {
  return (0x0101010101010101 * uint64_t{byte}) >> (64 - 8 * size_of(dtype));
}

GuardedBuffer::GuardedBuffer(const Operand& operand, const Placement& placement, Backend backend,
                             void* stream, Handling handling)
    : backend_(backend), stream_(stream) {
  staged_.operand = operand;
  const Shape strides = strides_for(operand.shape, placement);
  tensor_ = Tensor::strided(nullptr, operand.dtype, operand.shape, strides,
                            backend == Backend::cuda ? Device::cuda() : Device::cpu());
  int64_t below = 0;
  int64_t span = tensor_.size() > 0 ? 1 : 0;
  for (size_t axis = 0; axis < strides.size() && span > 0; ++axis) {
    const int64_t reach = strides[axis] * (operand.shape[axis] - 1);
    span += std::abs(reach);
    below += std::max<int64_t>(-reach, 0);
  }
  const int width = size_of(operand.dtype);
  payload_first_ = kFrontGuard + placement.lead * width;
  payload_bytes_ = span * width;
  total_bytes_ = payload_first_ + payload_bytes_ + kBackGuard;
  const bool on_gpu = backend == Backend::cuda;
  memory_ = on_gpu ? allocate_on_gpu(total_bytes_, stream, handling)
                   : allocate_on_host(total_bytes_, handling.recycles);
  if (!memory_) throw TooLittleMemory();
  tensor_.data = base() + payload_first_ + below * width;
  is_judged_on_gpu_ =
      on_gpu && handling.judges_on_gpu && tensor_.is_dense() && tensor_.size() >= kLeastOnGpu;
  if (on_gpu || !handling.recycles) return;
  // A kernel that reads past an input finds the zeros that fresh memory would have.
  set_bytes(0, payload_first_ + (tensor_.is_dense() ? 0 : payload_bytes_), 0);
  set_bytes(total_bytes_ - kBackGuard, kBackGuard, 0);
}

void GuardedBuffer::set_bytes(size_t first, size_t count, uint8_t byte) {
  if (backend_ == Backend::cuda) {
    cuda::fill_bytes(base() + first, byte, count, stream_);
  } else {
    std::memset(base() + first, byte, count);
  }
}

void GuardedBuffer::fill(uint8_t byte) { set_bytes(payload_first_, payload_bytes_, byte); }

void GuardedBuffer::fill_with_guards(uint8_t byte) { set_bytes(0, total_bytes_, byte); }

void GuardedBuffer::queue_copy_from(const GuardedBuffer& other) {
  cuda::copy(base() + payload_first_, other.base() + payload_first_, payload_bytes_, stream_);
}

Bytes GuardedBuffer::image() const {
  Bytes copy(total_bytes_);
  copy_bytes(copy.data(), base(), total_bytes_, backend_, stream_);
  return copy;
}

Tensor GuardedBuffer::within(Bytes& copy) const {
  Tensor view = tensor_;
  view.data = copy.data() + (static_cast<std::byte*>(tensor_.data) - base());
  return view;
}

void GuardedBuffer::write(const Array& elements) {
  if (tensor_.is_dense()) {
    return copy_bytes(tensor_.data, elements.bytes.data(), payload_bytes_, backend_, stream_);
  }
  Bytes copy = image();
  const Tensor view = within(copy);
  for (int64_t i = 0, size = view.size(); i < size; ++i) {
    reference::store_bits(view, i, elements.bits(i));
  }
  copy_bytes(base(), copy.data(), total_bytes_, backend_, stream_);
}

const Array& GuardedBuffer::read() {
  staged_.bytes.resize(tensor_.size() * size_of(tensor_.dtype));
  if (tensor_.is_dense()) {
    copy_bytes(staged_.bytes.data(), tensor_.data, payload_bytes_, backend_, stream_);
    return staged_;
  }
  Bytes copy = image();
  const Tensor view = within(copy);
  for (int64_t i = 0, size = view.size(); i < size; ++i) {
    staged_.set_bits(i, reference::load_bits(view, i));
  }
  return staged_;
}

ArrayView GuardedBuffer::view() {
  if (is_judged_on_gpu_ || (backend_ != Backend::cuda && tensor_.is_dense()))
    return {operand(), tensor_.data, is_judged_on_gpu_};
  return read();
}

Array GuardedBuffer::read(Part part) const {
  Array elements({staged_.operand.name, tensor_.dtype, {part.count}});
  copy_bytes(elements.bytes.data(),
             static_cast<std::byte*>(tensor_.data) + part.first * size_of(tensor_.dtype),
             elements.bytes.size(), backend_, stream_);
  return elements;
}

std::optional<GuardedBuffer::Stray> GuardedBuffer::find_stray(uint8_t poison) const {
  if (!tensor_.is_dense()) {
    Bytes copy = image();
    const Tensor view = within(copy);
    for (int64_t i = 0, size = view.size(); i < size; ++i)
      reference::store_bits(view, i, repeated(poison, view.dtype));
    return find_stray(copy, 0, poison);
  }
  for (const auto& [first, count] :
       {std::pair(size_t{0}, payload_first_), std::pair(total_bytes_ - kBackGuard, kBackGuard)}) {
    Bytes guard(count);
    copy_bytes(guard.data(), base() + first, count, backend_, stream_);
    if (const auto stray = find_stray(guard, first, poison)) return stray;
  }
  return std::nullopt;
}

std::optional<GuardedBuffer::Stray> GuardedBuffer::find_stray(const Bytes& bytes, size_t first,
                                                              uint8_t poison) const {
  if (bytes[0] == std::byte{poison} && std::memcmp(&bytes[0], &bytes[1], bytes.size() - 1) == 0)
    return std::nullopt;
  const auto changed =
      std::ranges::find_if(bytes, [&](std::byte byte) { return byte != std::byte{poison}; });
  const int width = size_of(tensor_.dtype);
  const int64_t element = (changed - bytes.begin()) / width * width;
  Stray stray{(base() + first + element - static_cast<std::byte*>(tensor_.data)) / width, 0};
  std::memcpy(&stray.bits, &bytes[element], width);
  return stray;
}

}  // namespace rngcheck::contracts
