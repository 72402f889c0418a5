// Calls into Python from the contracts, which do not hold the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "contracts/model/subject.hpp"
#include "tools/python/bindings/fields.hpp"

namespace rngcheck::python {

namespace nb = nanobind;

/// `Unsupported` becomes `Shortfall`.
template <class Shortfall = contracts::Declined>
auto in_python(const auto& work) {
  const nb::gil_scoped_acquire locked;
  try {
    return work();
  } catch (const nb::python_error& error) {
    if (!error.matches(nb::module_::import_("rngcheck._native").attr("Unsupported"))) throw;
    throw Shortfall(nb::str(error.value()).c_str());
  }
}

/// A reference that may be copied and dropped without the GIL.
using Shared = std::shared_ptr<nb::object>;

inline Shared share(nb::object object) {
  return {new nb::object(std::move(object)), [](nb::object* held) {
            const nb::gil_scoped_acquire locked;
            delete held;
          }};
}

inline nb::bytes bytes_of(const contracts::Bytes& bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

/// One of `rngcheck._states`.
class CallableState final : public contracts::State {
 public:
  explicit CallableState(nb::object state) : state_(share(std::move(state))) {}

  void seed(uint64_t seed, uint64_t /*subsequence*/) override {
    in_python([&] { state_->attr("seed")(seed); });
  }
  uint64_t offset() const override {
    return in_python([&] { return nb::cast<uint64_t>(state_->attr("offset")()); });
  }
  void seek(uint64_t offset) override {
    in_python([&] { state_->attr("seek")(offset); });
  }
  contracts::Bytes save() const override {
    return in_python([&] {
      const nb::bytes saved(state_->attr("save")());
      const auto* const first = static_cast<const std::byte*>(saved.data());
      return contracts::Bytes(first, first + saved.size());
    });
  }
  void restore(const contracts::Bytes& bytes) override {
    in_python([&] { state_->attr("restore")(bytes_of(bytes)); });
  }
  bool move_to_device() override {
    return in_python([&] { return field<bool>(*state_, "is_read_by_graphs"); });
  }

  static nb::handle of(State& state) { return *static_cast<CallableState&>(state).state_; }

 private:
  Shared state_;
};

}  // namespace rngcheck::python
