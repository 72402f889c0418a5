#include "tools/python/bindings/callable_subject.hpp"

#include <malloc.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/subjects/declarations.hpp"
#include "contracts/subjects/like.hpp"
#include "tools/python/bindings/arrays.hpp"
#include "tools/python/bindings/callable_gradients.hpp"
#include "tools/python/bindings/callable_info.hpp"
#include "tools/python/bindings/callable_laws.hpp"
#include "tools/python/bindings/callable_state.hpp"
#include "tools/python/bindings/fields.hpp"

namespace rngcheck::python {
namespace {

using namespace contracts;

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
    const auto array = std::make_shared<Borrowed>(arrays[i], "the callable's output");
    const Tensor& from = array->tensor;
    const Tensor& to = places[i];
    if (from.dtype != to.dtype || !std::ranges::equal(from.extents(), to.extents())) {
      throw mismatch(cat(to.dtype, '[', join(to.extents()), "] and then ", from.dtype, '[',
                         join(from.extents()), ']'));
    }
    if (call.lent != nullptr) {
      call.lent->push_back({from, array});
      continue;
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

/// The fields of a `rngcheck._inputs.Placement`, or None for the inputs as they were given.
nb::object placement_to_python(const Placement& placement) {
  if (placement == Placement{}) return nb::none();
  return nb::make_tuple(placement.lead, placement.step, placement.pad, placement.transposed);
}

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
  CallableLaws laws;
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
    return std::make_unique<CallableState>(parts_.driver);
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
      const nb::object first_input =
          call.first_input != nullptr ? nb::object(bytes_of(call.first_input->bytes)) : nb::none();
      deliver(call.may_wait
                  ? driver.attr("run")(held, call.trial.shape,
                                       placement_to_python(call.trial.placement), first_input)
                  : driver.attr("queue")(held, call.trial.shape, address_of(call.stream)),
              call.outputs, call);
    });
  }

  void backward(State& state, const Invocation& forward, const Tensor& grad_output,
                const Tensor& grad_input) const override {
    Array upstream(
        {"", grad_output.dtype, {grad_output.extents().begin(), grad_output.extents().end()}});
    copy_elements(upstream.tensor(), grad_output, nullptr);
    wait_for(grad_output.device);
    Invocation waiting = forward;
    waiting.may_wait = true;
    in_python<NotCovered>([&] {
      deliver(parts_.driver.attr("backward")(CallableState::of(state), forward.trial.shape,
                                             bytes_of(upstream.bytes)),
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

  std::unique_ptr<Autograd> autograd(const Trial& trial) const override {
    return in_python<NotCovered>(
        [&] { return make_autograd(parts_.driver.attr("gradients")(trial.shape)); });
  }

  std::optional<Difference> changed_input(State& state, const Trial& trial) const override {
    return in_python([&]() -> std::optional<Difference> {
      const nb::object change =
          parts_.driver.attr("changed_input")(CallableState::of(state), trial.shape);
      if (change.is_none()) return std::nullopt;
      const auto name = nb::cast<std::string>(change[0]);
      return first_difference(to_array(change[1], name), to_array(change[2], name));
    });
  }

  std::vector<Array> run_rows(const Target& /*target*/, const Trial& trial,
                              std::span<const Row> rows) const override {
    return in_python([&] {
      nb::list given;
      for (const Row& row : rows) given.append(nb::make_tuple(row.index, row.seed, row.offset));
      return to_outputs(parts_.driver.attr("run_rows")(trial.shape, given));
    });
  }

  std::shared_ptr<void> launch_as(GpuGeometry geometry) const override {
    const nb::gil_scoped_acquire locked;
    const Shared launch =
        share(nb::module_::import_("rngcheck._recorder.launch")
                  .attr("Launch")(info.gpu, geometry.sm_count, geometry.threads_per_sm));
    return {launch.get(), [launch](void*) { in_python([&] { launch->attr("close")(); }); }};
  }

  std::string related_declaration(int output, int axis) const override {
    std::vector<int> axes = info.observation_of(output).related_axes;
    axes.push_back(axis);
    std::ranges::sort(axes);
    const std::string list = cat('[', join(axes), ']');
    return cat("related_axes=",
               info.observed.size() == 1 ? list : cat('{', output, ": ", list, '}'));
  }

  const Subject* neighbour() const override { return parts_.neighbour.get(); }

  Expected expectation(const Trial& trial) const override {
    if (trial.output >= std::ssize(parts_.laws.declared)) return nullptr;
    const DeclaredLaw& declared = parts_.laws.declared[trial.output];
    if (declared.source == DeclaredLaw::Source::nothing) return declared.law;
    return in_python([&] { return parts_.laws.of(*this, trial); });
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
          failure.seeds, miscount_to_python(failure.miscount), failure.calls_before));
    });
  }

 private:
  Parts parts_;
};

std::shared_ptr<const Subject> make_neighbour(nb::handle declaration) {
  const nb::object driver = declaration.attr("neighbour");
  if (driver.is_none()) return nullptr;
  return std::make_shared<CallableSubject>(read_state_info(declaration), Parts{.driver = driver});
}

}  // namespace

std::shared_ptr<const Subject> make_callable_subject(nb::handle declaration, nb::handle write_code,
                                                     const LoadSpec& spec) {
  SubjectInfo info = read_info(declaration);
  Parts parts{.driver = field<nb::object>(declaration, "driver"),
              .reference = field<nb::object>(declaration, "reference"),
              .write_code = write_code,
              .laws = CallableLaws(declaration),
              .neighbour = make_neighbour(declaration)};
  settle_declarations(info, parts.laws.declared, field<std::vector<int>>(declaration, "ranks"));
  const auto dtypes = field<std::vector<std::string>>(declaration, "dtypes");
  if (const auto bound = field<std::optional<std::pair<double, double>>>(declaration, "tolerance"))
    parts.tolerance = {bound->first, bound->second};
  parts.model =
      settle_setting(info, spec, parse_dtype(dtypes.at(0)), parts.laws.declared.at(0).law);
  return std::make_shared<CallableSubject>(std::move(info), std::move(parts));
}

}  // namespace rngcheck::python
