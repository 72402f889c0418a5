#include "tools/python/bindings/callable_gradients.hpp"

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tools/python/bindings/arrays.hpp"
#include "tools/python/bindings/callable_state.hpp"

namespace rngcheck::python {
namespace {

using namespace contracts;

class CallableAutograd final : public Autograd {
 public:
  explicit CallableAutograd(nb::object gradients) : gradients_(share(std::move(gradients))) {}

  size_t point_count() const override {
    return in_python([&] { return nb::len(nb::object(gradients_->attr("names"))); });
  }

  Array point(size_t which) const override {
    return in_python([&] {
      return to_array(gradients_->attr("point")(which),
                      nb::cast<std::string>(gradients_->attr("names")[which]));
    });
  }

  std::vector<Array> outputs(State& state, size_t which, const Array& at) const override {
    return in_python<NotCovered>([&] {
      return to_outputs(
          gradients_->attr("outputs")(CallableState::of(state), which, bytes_of(at.bytes)));
    });
  }

  Array gradient(State& state, size_t which, const Array& at, std::span<const Array> upstream,
                 bool draws_between) const override {
    return in_python<NotCovered>([&] {
      nb::list given;
      for (const Array& each : upstream) given.append(bytes_of(each.bytes));
      return to_array(gradients_->attr("gradient")(CallableState::of(state), which,
                                                   bytes_of(at.bytes), given, draws_between),
                      "the gradient");
    });
  }

 private:
  Shared gradients_;
};

}  // namespace

std::unique_ptr<Autograd> make_autograd(nb::object gradients) {
  return std::make_unique<CallableAutograd>(std::move(gradients));
}

}  // namespace rngcheck::python
