// Calls into Python from the contracts, which do not hold the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "contracts/model/subject.hpp"
#include "contracts/support/home_thread.hpp"
#include "tools/python/bindings/fields.hpp"

namespace rngcheck::python {

namespace nb = nanobind;

/// On the thread that started the audit. `Unsupported` becomes `Shortfall`.
template <class Shortfall = contracts::Declined>
auto in_python(const auto& work) {
  const auto locked_work = [&] {
    const nb::gil_scoped_acquire locked;
    try {
      return work();
    } catch (const nb::python_error& error) {
      if (!error.matches(nb::module_::import_("rngcheck._native").attr("Unsupported"))) throw;
      throw Shortfall(nb::str(error.value()).c_str());
    }
  };
  if constexpr (std::is_void_v<decltype(work())>) {
    contracts::HomeThread::run(locked_work);
  } else {
    std::optional<decltype(work())> result;
    contracts::HomeThread::run([&] { result.emplace(locked_work()); });
    return std::move(result).value();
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
  explicit CallableState(nb::handle driver)
      : state_(in_python([&] { return share(driver.attr("make_state")()); })) {}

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
  /// All states live in one generator, and only a sound one can be swapped out between two calls.
  contracts::HomeThread::Turn turn_;
  Shared state_;
};

}  // namespace rngcheck::python
