#include "impl/profiles/common/counter_calls.hpp"
#include <cstdint>
#include <memory>
#include <utility>

#include "impl/cuda/grid.hpp"
#include "impl/cuda/indexed.hpp"
#include "impl/reference/grid.hpp"
#include "impl/reference/indexed.hpp"
#include "rngcheck/config.hpp"
#include "rngcheck/cuda.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::detail {
namespace {

class CounterCall final : public Call {
 public:
  CounterCall(const Request& request, bool takes_input, PartWriter writer)
      : n_(request.n),
        dtype_(request.dtype),
        takes_input_(takes_input),
        writer_(std::move(writer)) {}

  void write(int64_t first, const Operands& part, const Execution& execution) override {
    const int64_t count = part.out.size();
    if (first < 0 || first > n_ - count) {
      refuse("a part of ", count, " elements from ", first, " on is outside a call of ", n_);
    }
    if (part.out.dtype != dtype_) refuse("a part must be ", dtype_, ", not ", part.out.dtype);
    if (takes_input_ && !part.input) refuse("each part of dropout needs its input");
    if (select_backend(execution, part.out.device) == Backend::cuda) {
      cuda::require_device(part.out.device.index);
    }
    if (count > 0) writer_(first, part, execution);
  }

 private:
  int64_t n_;
  DType dtype_;
  bool takes_input_;
  PartWriter writer_;
};

}  // namespace

std::unique_ptr<Call> make_call(const Request& request, PartWriter writer) {
  return std::make_unique<CounterCall>(request, false, std::move(writer));
}

std::unique_ptr<Call> make_dropout_call(const Request& request, PartWriter writer) {
  return std::make_unique<CounterCall>(request, true, std::move(writer));
}

std::unique_ptr<Call> make_indexed_call(const Request& request, uint64_t seed,
                                        const IndexedTransform& transform, uint64_t first_index) {
  return make_call(request, [=](int64_t first, const Operands& part, const Execution& execution) {
    if constexpr (kHasCuda) {
      if (part.out.device.is_cuda()) {
        return cuda::indexed_fill(seed, transform, first_index + first, part.out, execution);
      }
    }
    reference::indexed_fill(seed, transform, first_index + first, part.out);
  });
}

void write_grid(const Grid& grid, const GridTransform& transform, int64_t first,
                const Operands& part, const Execution& execution) {
  if constexpr (kHasCuda) {
    if (part.out.device.is_cuda()) {
      return cuda::grid_fill(grid, transform, first, part.out, execution);
    }
  }
  reference::grid_fill(grid, transform, first, part.out);
}

void write_grid(const Grid& grid, const GridDropout& dropout, int64_t first, const Operands& part,
                const Execution& execution) {
  if constexpr (kHasCuda) {
    if (part.out.device.is_cuda()) return cuda::grid_dropout(grid, dropout, first, part, execution);
  }
  reference::grid_dropout(grid, dropout, first, part);
}

void write_masked(const Masking& masking, const Operands& operands, const Execution& execution) {
  if constexpr (kHasCuda) {
    if (operands.out.device.is_cuda()) return cuda::apply_mask(masking, operands, execution);
  }
  reference::apply_mask(masking, operands);
}

}  // namespace rngcheck::detail
