#include "impl/profiles/common/whole_call.hpp"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "impl/cuda/scatter.hpp"
#include "impl/profiles/common/counter_calls.hpp"
#include "impl/reference/elements.hpp"
#include "rngcheck/config.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::detail {
namespace {

class Whole {
 public:
  Whole(int64_t n, WholeWriter writer) : n_(n), writer_(std::move(writer)) {}

  void write(int64_t first, const Tensor& part, const Execution& execution) {
    if (part.size() == n_ && part.rank == 1) return writer_(part, execution);
    if (kept_.data == nullptr || kept_.device != part.device) keep(part, execution);
    if constexpr (kHasCuda) {
      if (part.device.is_cuda())
        return cuda::scatter(reference::address_of(kept_, first), part, execution);
    }
    for (int64_t i = 0, count = part.size(); i < count; ++i)
      reference::store_bits(part, i, reference::load_bits(kept_, first + i));
  }

 private:
  void keep(const Tensor& part, const Execution& execution) {
    const size_t bytes = n_ * size_of(part.dtype);
    kept_ = {};
    if (part.device.is_cuda()) {
      on_device_ = cuda::allocate(bytes, part.device.index);
    } else {
      on_host_.resize(bytes);
    }
    const Tensor whole = Tensor::flat(part.device.is_cuda() ? on_device_.get() : on_host_.data(),
                                      part.dtype, n_, part.device);
    writer_(whole, execution);
    kept_ = whole;
  }

  int64_t n_;
  WholeWriter writer_;
  std::vector<std::byte> on_host_;
  cuda::Handle on_device_{nullptr, nullptr};
  Tensor kept_;
};

}  // namespace

std::unique_ptr<Call> make_whole_call(const Request& request, WholeWriter writer) {
  return make_call(request, [whole = std::make_shared<Whole>(request.n, std::move(writer))](
                                int64_t first, const Operands& part, const Execution& execution) {
    whole->write(first, part.out, execution);
  });
}

}  // namespace rngcheck::detail
