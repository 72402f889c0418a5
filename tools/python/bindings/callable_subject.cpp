#include "tools/python/bindings/callable_subject.hpp"

#include <malloc.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "contracts/laws/categorical.hpp"
#include "contracts/laws/registry.hpp"
#include "contracts/subjects/like.hpp"
#include "tools/python/bindings/arrays.hpp"
#include "tools/python/bindings/fields.hpp"

namespace rngcheck::python {
namespace {

using namespace contracts;

auto in_python(const auto& work) {
  const nb::gil_scoped_acquire locked;
  try {
    return work();
  } catch (const nb::python_error& error) {
    if (!error.matches(nb::module_::import_("rngcheck._native").attr("Unsupported"))) throw;
    throw Declined(nb::str(error.value()).c_str());
  }
}

/// A reference that may be copied and dropped without the GIL.
using Shared = std::shared_ptr<nb::object>;

Shared share(nb::object object) {
  return {new nb::object(std::move(object)), [](nb::object* held) {
            const nb::gil_scoped_acquire locked;
            delete held;
          }};
}

class CallableState final : public State {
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
  Bytes save() const override {
    return in_python([&] {
      const nb::bytes saved(state_->attr("save")());
      const auto* const first = static_cast<const std::byte*>(saved.data());
      return Bytes(first, first + saved.size());
    });
  }
  void restore(const Bytes& bytes) override {
    in_python([&] { state_->attr("restore")(nb::bytes(bytes.data(), bytes.size())); });
  }
  bool move_to_device() override {
    return in_python([&] { return field<bool>(*state_, "is_read_by_graphs"); });
  }

  static nb::handle of(State& state) { return *static_cast<CallableState&>(state).state_; }

 private:
  Shared state_;
};

/// Copies what the callable returned to where the contract wants it.
void deliver(nb::handle arrays, std::span<const Tensor> places, const Invocation& call) {
  const auto mismatch = [&](const std::string& what) {
    return nb::value_error(cat("for the same arguments (", join(call.trial.shape),
                               ") the callable returned ", what,
                               "; its outputs' shapes and dtypes must not depend on the random "
                               "numbers")
                               .c_str());
  };
  if (nb::len(arrays) != places.size())
    throw mismatch(cat(places.size(), " arrays and then ", nb::len(arrays)));
  for (size_t i = 0; i < places.size(); ++i) {
    const Borrowed array(arrays[i], "the callable's output");
    const Tensor& from = array.tensor;
    const Tensor& to = places[i];
    if (from.dtype != to.dtype || !std::ranges::equal(from.extents(), to.extents())) {
      throw mismatch(cat(to.dtype, '[', join(to.extents()), "] and then ", from.dtype, '[',
                         join(from.extents()), ']'));
    }
    const nb::gil_scoped_release unlocked;
    if (call.may_wait) wait_for(from.device);
    copy_elements(to, from, call.stream);
    if (call.may_wait) wait_for(to.device);
  }
}

/// While it lives, glibc fills what it allocates with the byte, unless that is 0.
class SoiledHeap {
 public:
  explicit SoiledHeap(uint8_t byte) : is_soiled_(byte != 0) {
    if (is_soiled_) mallopt(M_PERTURB, byte ^ 0xFF);
  }
  ~SoiledHeap() {
    if (is_soiled_) mallopt(M_PERTURB, 0);
  }
  SoiledHeap(const SoiledHeap&) = delete;
  SoiledHeap& operator=(const SoiledHeap&) = delete;

 private:
  bool is_soiled_;
};

uintptr_t address_of(void* stream) { return reinterpret_cast<uintptr_t>(stream); }

nb::object link_to_python(const std::optional<Link>& link) {
  constexpr std::array kKinds = {"repeat", "run", "lag"};
  if (!link) return nb::none();
  return nb::make_tuple(kKinds.at(static_cast<size_t>(link->kind)), link->x_index, link->y_index,
                        link->seed);
}

nb::object miscount_to_python(const std::optional<Miscount>& count) {
  if (!count) return nb::none();
  return nb::make_tuple(count->start, count->step, count->low, count->high, count->expected_share,
                        count->repeats);
}

/// What a subject has besides its info.
struct Parts {
  /// A `rngcheck._driver.Driver` each; `reference` may be None.
  nb::handle driver;
  nb::handle reference = nb::none();
  nb::handle write_code;
  /// For each output.
  std::vector<DeclaredLaw> laws;
  std::optional<Tolerance> tolerance;
  std::optional<Model> model;
  std::shared_ptr<const Subject> neighbour;
};

class CallableSubject final : public Subject {
 public:
  CallableSubject(SubjectInfo declared, Parts parts)
      : Subject(std::move(declared)), parts_(std::move(parts)) {}

  Signature signature(const Trial& trial) const override {
    if (!info.widest_shapes().allows(trial.shape) || trial.part)
      throw NotCovered("the callable does not take that shape");
    return in_python([&] {
      const nb::object layouts = parts_.driver.attr("layouts")(trial.shape);
      Signature signature;
      for (const nb::handle layout : layouts) {
        signature.outputs.push_back(
            {nb::len(layouts) == 1 ? "out" : cat("out[", signature.outputs.size(), ']'),
             parse_dtype(field<std::string>(layout, "dtype")), field<Shape>(layout, "shape")});
      }
      return signature;
    });
  }

  std::unique_ptr<State> make_state(const Setting& /*setting*/) const override {
    return in_python(
        [&] { return std::make_unique<CallableState>(parts_.driver.attr("make_state")()); });
  }

  uint64_t advance(const Trial& trial) const override {
    if (!info.has_offset) return 0;
    return in_python([&] {
      return nb::cast<uint64_t>(
          parts_.driver.attr("advance")(trial.shape, trial.seed, trial.offset));
    });
  }

  void run(State& state, const Invocation& call) const override {
    const nb::handle driver = call.backend == Backend::reference ? parts_.reference : parts_.driver;
    in_python([&] {
      const nb::handle held = CallableState::of(state);
      const SoiledHeap heap(call.dirt);
      if (call.dirt != 0) driver.attr("soil")(call.trial.shape, call.dirt);
      deliver(call.may_wait ? driver.attr("run")(held, call.trial.shape)
                            : driver.attr("queue")(held, call.trial.shape, address_of(call.stream)),
              call.outputs, call);
    });
  }

  void backward(State& state, const Invocation& forward, const Tensor& grad_output,
                const Tensor& grad_input) const override {
    // The contract's memory is gone after this call, and autograd may keep what it is given.
    const Owned upstream(grad_output.dtype, grad_output.extents(), Device::cpu());
    copy_elements(upstream.tensor, grad_output, nullptr);
    Invocation waiting = forward;
    waiting.may_wait = true;
    in_python([&] {
      deliver(parts_.driver.attr("backward")(CallableState::of(state), forward.trial.shape,
                                             to_python(upstream)),
              {&grad_input, 1}, waiting);
    });
  }

  std::function<void()> capture(State& state, const Invocation& call) const override {
    const Shared replay = in_python([&] {
      nb::object captured =
          parts_.driver.attr("capture")(CallableState::of(state), call.trial.shape);
      if (nb::isinstance<nb::str>(captured)) throw SubjectFault(nb::cast<std::string>(captured));
      return share(std::move(captured));
    });
    return [replay, call] {
      in_python([&] { deliver((*replay)(address_of(call.stream)), call.outputs, call); });
    };
  }

  const Subject* neighbour() const override { return parts_.neighbour.get(); }

  Expected expectation(const Trial& trial) const override {
    if (trial.output >= std::ssize(parts_.laws)) return nullptr;
    if (!parts_.laws[trial.output].is_categorical) return parts_.laws[trial.output].law;
    return in_python([&] {
      const nb::object both = parts_.driver.attr("probabilities")(trial.shape, trial.output);
      const auto rows =
          nb::cast<nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>>(both[0]);
      const auto row_of =
          nb::cast<nb::ndarray<const int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>>(both[1]);
      return make_categorical(static_cast<int64_t>(rows.shape(1)), {rows.data(), rows.size()},
                              {row_of.data(), row_of.data() + row_of.size()});
    });
  }

  std::optional<Tolerance> tolerance(const Setting& /*setting*/) const override {
    return parts_.tolerance;
  }

  std::vector<Counterpart> counterparts(Backend backend) const override {
    std::vector<Counterpart> all;
    if (backend != info.backends.front()) return all;
    if (!parts_.reference.is_none()) all.push_back({this, Backend::reference, "its reference"});
    if (parts_.model) all.push_back(parts_.model->counterpart());
    return all;
  }

  std::string code_for(std::string_view contract, const Trial& trial,
                       const Failure& failure) const override {
    const auto shape_for = [&](int64_t n) { return info.shapes.near(n); };
    std::vector<Shape> earlier(trial.earlier.size());
    std::ranges::transform(trial.earlier, earlier.begin(), shape_for);
    const Experiment& experiment = trial.experiment;
    const Shape next = experiment.kind == Experiment::Kind::next_of
                           ? shape_for(static_cast<int64_t>(experiment.amount))
                           : trial.shape;
    return in_python([&] {
      return nb::cast<std::string>(parts_.write_code(
          std::string(contract), trial.shape, trial.seed, trial.offset, earlier, experiment.kind,
          experiment.amount, next, trial.output, failure.index, link_to_python(failure.link),
          failure.seeds, miscount_to_python(failure.miscount)));
    });
  }

 private:
  Parts parts_;
};

SubjectInfo read_info(nb::handle declaration) {
  const Backend backend = field<bool>(declaration, "on_gpu") ? Backend::cuda : Backend::cpu;
  SubjectInfo info{
      .name = field<std::string>(declaration, "name"),
      .backends = {backend},
      .sampled = backend,
      .shapes = read_shapes(declaration.attr("axes")),
      .declared_shapes = read_shapes(declaration.attr("declared_axes")),
      .pinned_shapes = read_shapes(declaration.attr("pinned_axes")),
      .is_random = field<bool>(declaration, "is_random"),
      .has_offset = field<bool>(declaration, "has_offset"),
      .state_is_ours = declaration.attr("bank").is_none(),
      .seeking = field<bool>(declaration, "seeks_fast") ? Seeking::jumps : Seeking::unknown,
      .bound_to_gpu = backend == Backend::cuda,
      .gpu = field<int>(declaration, "gpu"),
      .seed_bits = field<int>(declaration, "seed_bits"),
      .thread_safe = false,
      .allocates_outputs = true,
      .why_no_stream = field<std::string>(declaration, "off_stream"),
      .twin_name = "reference=",
      .hides_inputs = field<bool>(declaration, "hides_inputs"),
      .promises = {.split_multiple = field<int64_t>(declaration, "splits_at")},
      .observed = {},
      .mask_output = field<std::optional<int>>(declaration, "mask")};
  for (const auto& [output, shared_axes] :
       field<std::map<int, std::vector<int>>>(declaration, "observed"))
    info.observed.push_back({output, shared_axes});
  return info;
}

std::shared_ptr<const Subject> make_neighbour(SubjectInfo info, nb::handle driver) {
  if (driver.is_none()) return nullptr;
  info.shapes = {};
  info.declared_shapes.reset();
  info.observed = {Observed{}};
  return std::make_shared<CallableSubject>(std::move(info), Parts{.driver = driver});
}

}  // namespace

Shapes read_shapes(nb::handle axes) {
  Shapes shapes{.axes = {}};
  for (const nb::handle axis : axes) {
    shapes.axes.push_back({field<Shape>(axis, "choices"), field<int64_t>(axis, "multiple"),
                           field<int64_t>(axis, "least"), field<int64_t>(axis, "most")});
  }
  return shapes;
}

std::shared_ptr<const Subject> make_callable_subject(nb::handle declaration, nb::handle write_code,
                                                     const LoadSpec& spec) {
  SubjectInfo info = read_info(declaration);
  Parts parts{.driver = field<nb::object>(declaration, "driver"),
              .reference = field<nb::object>(declaration, "reference"),
              .write_code = write_code,
              .neighbour = make_neighbour(info, field<nb::object>(declaration, "neighbour"))};
  const auto dtypes = field<std::vector<std::string>>(declaration, "dtypes");
  for (const std::string& expect : field<std::vector<std::string>>(declaration, "expects"))
    parts.laws.push_back(declare_law(expect, parse_dtype(dtypes.at(parts.laws.size()))));
  if (const auto bound = field<std::optional<std::pair<double, double>>>(declaration, "tolerance"))
    parts.tolerance = {bound->first, bound->second};
  parts.model = settle_setting(info, spec, parse_dtype(dtypes.at(0)), parts.laws.at(0).law);
  return std::make_shared<CallableSubject>(std::move(info), std::move(parts));
}

}  // namespace rngcheck::python
