#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "rngcheck/cuda.hpp"
#include "rngcheck/tensor.hpp"
#include "tools/bench/measure.hpp"

namespace rngcheck::bench {

/// What sets a job apart from its subject's usual one.
enum class Variant {
  usual,
  misaligned,
  tiny_rows,
  one_row,
  many_tokens,
  sparse_tokens,
  uneven,
  logits,
  /// On the host, without the instructions that came after AVX2.
  avx2,
};

/// One line of the report.
struct Job {
  std::string subject;
  Device device;
  int64_t n = 0;
  Variant variant = Variant::usual;
  /// On the host.
  int threads = 0;
  /// Of a categorical, whose `n` counts all weights.
  int64_t rows = 0;

  int64_t size() const { return n; }
  /// "2^28", if it is a power of two.
  std::string size_text() const;
  /// The rows, the variant and the threads in words; empty for the usual job on a GPU.
  std::string setting() const;
};

/// The memory, stream and contenders of one job. Ours is the first to enter.
class Arena {
 public:
  explicit Arena(const Job& job);

  /// The least that the job must read and write. Every contender is credited with it.
  int64_t bytes = 0;
  std::vector<Contender> contenders;

  void* stream() const { return stream_.get(); }
  /// Flat, and aligned to 256 bytes. Throws Unavailable if the GPU has no room for it.
  Tensor allocate(DType dtype, int64_t n);
  /// As `allocate`, filled with random bytes.
  Tensor noise(DType dtype, int64_t n);
  /// `call` works on `stream()` if the job is for a GPU.
  void enter(std::string name, std::function<void()> call);

  // The limits of a GPU's memory, each moving `bytes` in all.
  void enter_store_only();
  void enter_copy();

 private:
  Device device_;
  cuda::Handle stream_{nullptr, nullptr};
  std::vector<cuda::Handle> memory_;
};

}  // namespace rngcheck::bench
