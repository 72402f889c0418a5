#include "tools/bench/job.hpp"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "rngcheck/config.hpp"
#include "rngcheck/portable.hpp"
#include "rngcheck/text.hpp"
#include "tools/bench/store_only.hpp"

namespace rngcheck::bench {
namespace {

constexpr std::align_val_t kAlignment{256};

}  // namespace

std::string Job::size_text() const {
  const auto count = static_cast<uint64_t>(n);
  return std::has_single_bit(count) ? cat("2^", std::countr_zero(count)) : cat(n);
}

std::string Job::setting() const {
  constexpr std::array kWords = {"",        "misaligned",  "one-element rows",
                                 "one row", "10^5 tokens", "10^5 sparse tokens",
                                 "uneven",  "logits",      "AVX2"};
  std::vector<std::string> parts;
  if (rows > 0) parts.push_back(cat(rows, rows == 1 ? " row" : " rows"));
  if (!device.is_cuda()) parts.push_back(cat(threads, threads == 1 ? " thread" : " threads"));
  if (variant != Variant::usual) parts.emplace_back(kWords.at(static_cast<size_t>(variant)));
  return join(parts);
}

Arena::Arena(const Job& job) : device_(job.device) {
  if (device_.is_cuda()) stream_ = cuda::make_stream(device_.index);
}

Tensor Arena::allocate(DType dtype, int64_t n) {
  const size_t size = n * size_of(dtype);
  if (!device_.is_cuda()) {
    memory_.emplace_back(operator new(size, kAlignment),
                         [](void* memory) { operator delete(memory, kAlignment); });
  } else if (size + size / 8 < cuda::free_memory(device_.index)) {
    memory_.push_back(cuda::allocate(size, device_.index));
  } else {
    throw Unavailable("the GPU has too little free memory; try smaller --sizes");
  }
  return Tensor::flat(memory_.back().get(), dtype, n, device_);
}

Tensor Arena::noise(DType dtype, int64_t n) {
  const Tensor words = allocate(DType::u32, (n * size_of(dtype) + 3) / 4);
  portable::fill(words, Bits{}, Position{.seed = memory_.size()}, {.stream = stream()});
  return Tensor::flat(words.data, dtype, n, device_);
}

void Arena::enter(std::string name, std::function<void()> call) {
  contenders.push_back({std::move(name), device_.is_cuda() ? stream_timer(stream(), std::move(call))
                                                           : host_timer(std::move(call))});
}

void Arena::enter_store_only() {
  if constexpr (kHasCuda) {
    enter("store-only",
          [this, out = allocate(DType::u8, bytes).data] { store_only(out, bytes, stream()); });
  }
}

void Arena::enter_copy() {
  const int64_t half = bytes / 2;
  enter("copy", [this, half, to = allocate(DType::u8, half).data,
                 from = noise(DType::u8, half).data] { cuda::copy(to, from, half, stream()); });
}

}  // namespace rngcheck::bench
