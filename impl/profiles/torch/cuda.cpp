// docs/profiles/torch-cuda.md
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <variant>
#include <vector>
#include "impl/base/key_sort_spec.hpp"
#include "impl/base/state_bytes.hpp"
#include "impl/profiles/common/counter_calls.hpp"
#include "impl/profiles/common/launch_policy.hpp"
#include "impl/profiles/common/offset_generator.hpp"
#include "impl/profiles/common/whole_call.hpp"
#include "impl/profiles/profiles.hpp"
#include "impl/profiles/torch/cuda_ops.hpp"
#include "impl/profiles/torch/iteration.hpp"
#include "rngcheck/config.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

using Launch = TorchLaunches::Launch;

Tensor starting_at(const Tensor& tensor, int64_t position, Tensor layout) {
  layout.data = static_cast<std::byte*>(tensor.data) + position * size_of(tensor.dtype);
  return layout;
}

/// Elements [begin, end) of a part, which must be cut only if it has one axis or no gaps.
Tensor slice(const Tensor& part, int64_t begin, int64_t end) {
  const int64_t count = end - begin;
  if (count == part.size()) return part;
  if (part.rank != 1 && !part.is_dense()) {
    refuse("a part that spans two of PyTorch's launches must be dense or have one axis, not ",
           part.rank);
  }
  const int64_t stride = part.rank == 1 ? part.strides[0] : 1;
  return starting_at(part, begin * stride,
                     Tensor::strided(nullptr, part.dtype, {&count, 1}, {&stride, 1}, part.device));
}

/// The widest vector that divides `n` and the address that the input's element 0 has.
int dropout_turn(int64_t n, int64_t first, const Tensor& input) {
  if (!input.is_dense()) return 1;
  const int size = size_of(input.dtype);
  const uintptr_t element_zero = reinterpret_cast<uintptr_t>(input.data) / size - first;
  int turn = 16 / size;
  while (n % turn != 0 || element_zero % turn != 0) turn /= 2;
  return turn;
}

Operands in_input_order(const Operands& operands) {
  const Tensor& input = *operands.input;
  Operands ordered{in_memory_order(operands.out, input), in_memory_order(input, input)};
  if (operands.mask) ordered.mask = in_memory_order(*operands.mask, input);
  return ordered;
}

class TorchCudaGenerator final : public OffsetGenerator {
 public:
  TorchCudaGenerator(const Profile& profile, const GpuGeometry& geometry)
      : OffsetGenerator(profile),
        policy_(geometry),
        version_(earlier_version(profile) != nullptr ? TorchVersion::v2_16 : TorchVersion::v2_11) {}

  std::vector<std::byte> save() const override {
    StateWriter writer;
    writer.number(position().seed);
    writer.number(position().offset);
    return writer.take();
  }

  /// PyTorch also takes a bare seed of 8 bytes. Here that would hide a truncated state.
  void restore(std::span<const std::byte> bytes) override {
    StateReader reader(bytes, profile().name);
    reader.expect_remaining(16);
    const uint64_t saved_seed = reader.number();
    move_to({saved_seed, reader.number()});
  }

 private:
  uint64_t advance_of(const Request& request) const override {
    return std::visit([&](const auto& kernel) { return increment(request, kernel); },
                      torch_kernel(request, version_));
  }

  std::unique_ptr<Call> start(const Request& request) override {
    return std::visit([&](const auto& kernel) { return start_kernel(request, kernel); },
                      torch_kernel(request, version_));
  }

  uint64_t increment(const Request& request, const GridTransform& transform) const {
    return dense_launches(request, transform).advance();
  }

  /// For an aligned input.
  uint64_t increment(const Request& request, const GridDropout& dropout) const {
    const int turn = dropout_turn(request.n, 0, Tensor::flat(nullptr, request.dtype, request.n));
    return dropout_increment(request.n, dropout, turn);
  }

  /// 2.11 reserves for four elements a block, whatever it then reads.
  uint64_t dropout_increment(int64_t n, const GridDropout& dropout, int turn) const {
    if (dropout.keep_below == 0) return 0;
    return version_ == TorchVersion::v2_16 && turn == 8 ? 2 * policy_.increment(n, 8)
                                                        : policy_.increment(n, 4);
  }

  /// After the keys it reserves `n` words, for breaking ties.
  uint64_t increment(const Request& request, const SortKeys& sort) const {
    return key_launches(request.n, sort).advance() + (request.n + 3) / 4 * 4;
  }

  /// Keys of 32 bits are too few to be split, so their dtype makes no difference.
  TorchLaunches key_launches(int64_t n, const SortKeys& sort) const {
    return launches(Tensor::flat(nullptr, DType::i64, n), sort.keys);
  }

  void run_backward(const Request& request, const Operands& operands,
                    const Execution& execution) const override {
    write_masked(torch_dropout_gradient(request), operands, execution);
  }

  TorchLaunches launches(const Tensor& out, const GridTransform& transform) const {
    const auto* remainder = std::get_if<Remainder>(&transform);
    const bool two_words = remainder != nullptr ? remainder->two_words : out.dtype == DType::f64;
    return {out, [this, two_words](int64_t n) { return policy_.increment(n, two_words ? 2 : 4); }};
  }

  TorchLaunches dense_launches(const Request& request, const GridTransform& transform) const {
    return launches(Tensor::flat(nullptr, request.dtype, request.n), transform);
  }

  Grid grid_of(SeedAndOffset before, const Launch& launch) const {
    return {before.seed, before.offset + launch.offset, policy_.threads(launch.layout.size())};
  }

  std::unique_ptr<Call> start_kernel(const Request& request, const GridTransform& transform) {
    const TorchLaunches dense = dense_launches(request, transform);
    const SeedAndOffset before = reserve(dense.advance());
    return make_call(request, [this, transform, dense, before, n = request.n](
                                  int64_t first, const Operands& part, const Execution& execution) {
      if (part.out.size() == n && !part.out.is_dense()) {
        fill_strided(before, transform, part.out, execution);
      } else {
        fill_part(before, transform, dense, first, part.out, execution);
      }
    });
  }

  /// Strides can change how the tensor is cut, and with that the offset after the call.
  void fill_strided(SeedAndOffset before, const GridTransform& transform, const Tensor& out,
                    const Execution& execution) {
    const TorchLaunches strided = launches(out, transform);
    move_to(before);
    reserve(strided.advance());
    strided.for_each([](const Launch&) { return true; },
                     [&](const Launch& launch) {
                       write_grid(grid_of(before, launch), transform, 0,
                                  {starting_at(out, launch.position, launch.layout)}, execution);
                     });
  }

  void fill_part(SeedAndOffset before, const GridTransform& transform, const TorchLaunches& dense,
                 int64_t first, const Tensor& part, const Execution& execution) const {
    const auto begin = [&](const Launch& launch) { return std::max(first, launch.position); };
    const auto end = [&](const Launch& launch) {
      return std::min(first + part.size(), launch.position + launch.layout.size());
    };
    dense.for_each([&](const Launch& launch) { return begin(launch) < end(launch); },
                   [&](const Launch& launch) {
                     write_grid(grid_of(before, launch), transform, begin(launch) - launch.position,
                                {slice(part, begin(launch) - first, end(launch) - first)},
                                execution);
                   });
  }

  std::unique_ptr<Call> start_kernel(const Request& request, const GridDropout& dropout) {
    const SeedAndOffset before = reserve(increment(request, dropout));
    const Grid scalar{before.seed, before.offset, policy_.threads(request.n), 1,
                      version_ == TorchVersion::v2_16};
    return make_dropout_call(
        request, [this, before, dropout, scalar, n = request.n](int64_t first, const Operands& part,
                                                                const Execution& execution) {
          // The vector kernels walk a whole tensor in memory order, and the scalar one row-major.
          const Operands ordered = part.out.size() == n ? in_input_order(part) : part;
          Grid grid = scalar;
          grid.turn = dropout_turn(n, first, *ordered.input);
          // The input's alignment can change the width, and with that the offset after the call.
          move_to(before);
          reserve(dropout_increment(n, dropout, grid.turn));
          write_grid(grid, dropout, first, grid.turn == 1 ? part : ordered, execution);
        });
  }

  std::unique_ptr<Call> start_kernel(const Request& request, const SortKeys& rule) {
    const SeedAndOffset before = reserve(increment(request, rule));
    const TorchLaunches dense = key_launches(request.n, rule);
    return make_whole_call(request, [=, this](const Tensor& out, const Execution& execution) {
      const KeySort sort{
          [&](const Tensor& keys) { fill_part(before, rule.keys, dense, 0, keys, execution); },
          rule.bits, before.seed, before.offset + dense.advance()};
      if constexpr (kHasCuda) {
        if (out.device.is_cuda()) return cuda::sort_indices(sort, out, execution);
      }
      reference::sort_indices(sort, out);
    });
  }

  LaunchPolicy policy_;
  TorchVersion version_;
};

std::unique_ptr<ProfileGenerator> make_generator(const Profile& profile,
                                                 const GeneratorOptions& options) {
  return std::make_unique<TorchCudaGenerator>(profile, *options.geometry);
}

}  // namespace

Profile torch_cuda_profile(TorchVersion version) {
  return {.name = torch_profile_name("torch-cuda", version),
          .summary = cat("PyTorch ", version, " on a CUDA device"),
          .ops = torch_cuda_ops(version),
          .needs_geometry = true,
          .offset_multiple = 4,
          .factory = make_generator};
}

}  // namespace rngcheck::detail
