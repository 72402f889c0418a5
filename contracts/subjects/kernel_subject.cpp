#include "contracts/subjects/kernel_subject.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <iterator>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "contracts/calling/rig.hpp"
#include "contracts/laws/registry.hpp"
#include "contracts/laws/rounding.hpp"
#include "contracts/model/slices.hpp"
#include "contracts/subjects/declarations.hpp"
#include "contracts/subjects/kernel_callback.hpp"
#include "contracts/subjects/kernel_state.hpp"
#include "contracts/subjects/like.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts {
namespace {

/// Points into `tensor`.
rngcheck_tensor c_view(const Tensor& tensor, rngcheck_dtype dtype) {
  return {tensor.data,
          {tensor.device.is_cuda() ? RNGCHECK_CUDA : RNGCHECK_CPU, tensor.device.index},
          tensor.rank,
          dtype,
          tensor.shape.data(),
          tensor.strides.data(),
          0};
}

std::vector<rngcheck_tensor> c_views(std::span<const Tensor> tensors,
                                     const std::vector<rngcheck_operand>& operands) {
  std::vector<rngcheck_tensor> views;
  views.reserve(tensors.size());
  for (const Tensor& tensor : tensors)
    views.push_back(c_view(tensor, operands[views.size()].dtype));
  return views;
}

void check_status(int status, std::string_view function, Backend backend) {
  constexpr int kNoKernelImage = 209;  // A cudaError_t, perhaps from a library that it calls.
  if (status == kNoKernelImage && backend == Backend::cuda) {
    throw Unavailable(
        cat("what the kernel launches has no code for this GPU; rebuild that with -arch=sm_",
            cuda::architecture(0)));
  }
  if (status == RNGCHECK_UNSUPPORTED) throw Declined("the kernel does not support that size");
  if (status != 0) throw SubjectFault(cat("its ", function, " returned ", status));
}

class KernelSubject final : public Subject {
 public:
  KernelSubject(SubjectInfo read, KernelDeclaration declared, std::vector<DeclaredLaw> laws,
                std::optional<Model> model)
      : Subject(std::move(read)),
        declared_(std::move(declared)),
        laws_(std::move(laws)),
        model_(std::move(model)) {}

  Signature signature(const Trial& trial) const override {
    if (!info.shapes.allows(trial.shape) || trial.part)
      throw NotCovered("the kernel does not take that shape");
    return declared_.signature(trial.shape);
  }

  void make_inputs(const Trial& trial, std::span<Array> inputs) const override {
    Subject::make_inputs(trial, inputs);
    const auto rounded = std::ranges::find(laws_, DeclaredLaw::Source::input, &DeclaredLaw::source);
    if (rounded != laws_.end())
      fill_for_rounding(inputs.front(), dtype_of(declared_.outputs[rounded - laws_.begin()].dtype));
    if (declared_.c.make_inputs != nullptr)
      with_host_inputs("its `make_inputs`", trial, inputs, declared_.c.make_inputs);
  }

  std::unique_ptr<State> make_state(const Setting& /*setting*/) const override {
    if (declared_.c.state != nullptr) return make_opaque_state(*declared_.c.state);
    if (!info.is_random) return std::make_unique<KernelState>();
    return make_position_state([this](const Trial& trial) { return advance(trial); },
                               declared_.promises(RNGCHECK_DEVICE_POSITION));
  }

  uint64_t advance(const Trial& trial) const override {
    const rngcheck_call call = bare_call(trial);
    if (!info.has_offset) return 0;
    return guarded("its `reserve`", &trial, [&] { return declared_.c.reserve(&call); });
  }

  void run(State& state, const Invocation& call) const override {
    const bool is_twin = call.backend != info.backends.front();
    check_status(invoke(is_twin ? declared_.c.cpu_twin : declared_.c.fill, state, call),
                 is_twin ? "twin" : "fill", call.backend);
    static_cast<KernelState&>(state).called(call.trial);
  }

  void backward(State& state, const Invocation& forward, const Tensor& grad_output,
                const Tensor& grad_input) const override {
    if (forward.backend != info.backends.front()) throw DoesNotApply("a twin has no backward pass");
    const rngcheck_tensor upstream = c_view(grad_output, declared_.outputs.front().dtype);
    const rngcheck_tensor gradient = c_view(grad_input, declared_.inputs.front().dtype);
    check_status(invoke(declared_.c.backward, state, forward, &upstream, &gradient),
                 "backward pass", forward.backend);
  }

  Expected expectation(const Trial& trial) const override {
    if (trial.output >= std::ssize(laws_)) return nullptr;
    const DeclaredLaw& declared = laws_[trial.output];
    if (declared.needs_weights()) return weighted(trial);
    if (declared.source != DeclaredLaw::Source::input) return declared.law;
    return law_of_input(info.observation_of(trial.output), signature(trial).outputs[trial.output],
                        inputs_of(trial).front());
  }

  std::vector<Array> run_rows(const Target& target, const Trial& trial,
                              std::span<const Row> rows) const override {
    Trial own = trial;
    own.shape.front() = std::ssize(rows);
    Rig rig(target, own);
    std::vector<int64_t> indices(rows.size());
    std::ranges::transform(rows, indices.begin(), &Row::index);
    const std::vector<Array> inputs = inputs_of(trial);
    for (size_t i = 0; i < inputs.size(); ++i) {
      const bool has_rows = declared_.axes_spanned(declared_.inputs[i]).front() == 0;
      rig.replace_input(i, has_rows ? take_rows(inputs[i], indices) : inputs[i]);
    }
    rig.run(*make_rows_state(rows));
    return rig.outputs();
  }

  std::string related_declaration(int output, int axis) const override {
    const rngcheck_operand& operand = declared_.outputs.at(output);
    const std::vector<int> spanned = declared_.axes_spanned(operand);
    std::vector<std::string> axes = {cat("RNGCHECK_AXIS(", spanned.at(axis), ')')};
    for (const int other : info.observation_of(output).related_axes)
      axes.push_back(cat("RNGCHECK_AXIS(", spanned.at(other), ')'));
    return cat(".related_axes = ", join(axes, " | "), " on '", operand.name, "'");
  }

  std::optional<Tolerance> tolerance(const Setting& /*setting*/) const override {
    if (declared_.c.twin_absolute == 0 && declared_.c.twin_ulps == 0) return std::nullopt;
    return Tolerance{declared_.c.twin_absolute, declared_.c.twin_ulps};
  }

  std::vector<Counterpart> counterparts(Backend backend) const override {
    if (backend != info.backends.front()) return {};
    std::vector<Counterpart> all;
    if (declared_.c.cpu_twin != nullptr)
      all.push_back({this, info.backends.back(), "its CPU twin"});
    if (model_) all.push_back(model_->counterpart());
    return all;
  }

 private:
  rngcheck_call bare_call(const Trial& trial) const {
    return {.shape = trial.shape.data(),
            .ndim = static_cast<int32_t>(trial.shape.size()),
            .n = trial.size(),
            .user = declared_.c.user};
  }

  int invoke(rngcheck_kernel kernel, State& state, const Invocation& invocation,
             const rngcheck_tensor* grad_output = nullptr,
             const rngcheck_tensor* grad_input = nullptr) const {
    const auto inputs = c_views(invocation.inputs, declared_.inputs);
    const auto outputs = c_views(invocation.outputs, declared_.outputs);
    rngcheck_call call = bare_call(invocation.trial);
    call.workers = invocation.trial.workers;
    call.inputs = inputs.data();
    call.outputs = outputs.data();
    call.stream = invocation.stream;
    call.grad_output = grad_output;
    call.grad_input = grad_input;
    static_cast<KernelState&>(state).lend(call);
    std::optional<GuardedBuffer> row_positions;
    if (info.per_row) {
      const auto positions = static_cast<KernelState&>(state).row_positions(call);
      Array words({"row_positions", DType::u64, {3 * std::ssize(positions)}});
      std::ranges::copy(std::as_bytes(std::span(positions)), words.bytes.begin());
      row_positions.emplace(words.operand, Placement{}, invocation.backend, invocation.stream)
          .write(words);
      call.row_positions = static_cast<const rngcheck_position*>(row_positions->tensor().data);
    }
    int status = 0;
    try {
      status = kernel(&call);
    } catch (const std::exception& thrown) {
      throw SubjectFault(cat("it threw an exception: ", thrown.what()));
    } catch (...) {
      throw SubjectFault("it threw an exception");
    }
    if (row_positions && invocation.backend == Backend::cuda) cuda::synchronize_device(0);
    return status;
  }

  void with_host_inputs(std::string_view what, const Trial& trial, std::span<Array> inputs,
                        const std::function<void(const rngcheck_call*)>& work) const {
    std::vector<Tensor> tensors(inputs.size());
    std::ranges::transform(inputs, tensors.begin(), &Array::tensor);
    const auto views = c_views(tensors, declared_.inputs);
    rngcheck_call call = bare_call(trial);
    call.inputs = views.data();
    guarded(what, &trial, [&] { work(&call); });
  }

  std::vector<Array> inputs_of(const Trial& trial) const {
    const Signature operands = signature(trial);
    std::vector<Array> inputs(operands.inputs.begin(), operands.inputs.end());
    make_inputs(trial, inputs);
    return inputs;
  }

  Expected weighted(const Trial& trial) const {
    const DeclaredLaw& declared = laws_[trial.output];
    const Shape shape = signature(trial).outputs[trial.output].shape;
    std::vector<Array> inputs = inputs_of(trial);
    const int64_t classes = trial.shape.back();
    const int64_t picks = declared.is_by_row() ? shape.back() : 1;
    if (picks > classes || picks == 0) throw Declined("it has too few classes for that many picks");
    std::vector<double> rows(element_count(shape) / picks * classes);
    with_host_inputs("its `probabilities`", trial, inputs, [&](const rngcheck_call* call) {
      declared_.c.probabilities(call, rows.data());
    });
    for (auto row = rows.begin(); row != rows.end(); row += classes) {
      const double sum = std::accumulate(row, row + classes, 0.0);
      if (!(sum > 0) || std::isinf(sum) || *std::min_element(row, row + classes) < 0) {
        throw SubjectFault(cat("its probabilities for row ", (row - rows.begin()) / classes,
                               " are negative, all zero or not finite"));
      }
    }
    std::vector<int64_t> row_of(rows.size() / classes);
    std::iota(row_of.begin(), row_of.end(), 0);
    return law_of_weights(declared, info.observation_of(trial.output), shape, classes, rows,
                          std::move(row_of));
  }

  KernelDeclaration declared_;
  /// For each output.
  std::vector<DeclaredLaw> laws_;
  std::optional<Model> model_;
};

/// The `expect` option is for the first output that is observed.
std::vector<DeclaredLaw> read_laws(const KernelDeclaration& declared, const SubjectInfo& info,
                                   const LoadSpec& spec) {
  std::vector<DeclaredLaw> laws;
  for (const rngcheck_operand& output : declared.outputs) {
    const bool is_given = !spec.expect.empty() && std::ssize(laws) == info.observed.front().output;
    const char* const own = output.expect != nullptr ? output.expect : "";
    laws.push_back(declare_law(is_given ? spec.expect : own, dtype_of(output.dtype)));
    if (laws.back().needs_weights() && declared.c.probabilities == nullptr)
      refuse("a categorical output needs `probabilities`");
    if (laws.back().source != DeclaredLaw::Source::input) continue;
    if (declared.inputs.empty() || !is_float(dtype_of(declared.inputs.front().dtype)) ||
        declared.axes_spanned(declared.inputs.front()) != declared.axes_spanned(output))
      refuse("'rounding' needs an input 0 of floats with the axes of '", output.name,
             "'; see rngcheck/subject.h");
  }
  return laws;
}

/// A sample can be no longer than what it is drawn from.
void bound_picks(const KernelDeclaration& declared, const std::vector<DeclaredLaw>& laws,
                 Shapes& shapes) {
  for (size_t output = 0; output < laws.size(); ++output) {
    if (!laws[output].law) continue;
    const int64_t most = laws[output].law->most_picks();
    Axis& axis = shapes.axes[declared.axes_spanned(declared.outputs[output]).back()];
    if (axis.fit(1) > most)
      refuse("its last axis is longer than the ", most, " indices of its law");
    axis.most = std::min(axis.most, most);
    std::erase_if(axis.choices, [&](int64_t choice) { return choice > most; });
  }
}

}  // namespace

std::shared_ptr<const Subject> make_kernel_subject(KernelDeclaration declared,
                                                   const LoadSpec& spec) {
  const std::string name = declared.name;
  try {
    SubjectInfo info = declared.info();
    std::vector<DeclaredLaw> laws = read_laws(declared, info, spec);
    std::vector<int> ranks;
    ranks.reserve(laws.size());
    for (const rngcheck_operand& output : declared.outputs)
      ranks.push_back(static_cast<int>(declared.axes_spanned(output).size()));
    settle_declarations(info, laws, ranks);
    bound_picks(declared, laws, info.shapes);
    if (spec.launch_as && declared.on_gpu() && !declared.can_launch_as)
      refuse(spec.spelling.of("gpu"),
             " needs its .cu file, which it builds to be told of another GPU");
    std::optional<Model> model =
        settle_setting(info, spec, dtype_of(declared.outputs.front().dtype), laws.front().law);
    return std::make_shared<KernelSubject>(std::move(info), std::move(declared), std::move(laws),
                                           std::move(model));
  } catch (const InvalidArgument& error) {
    refuse("subject '", name, "': ", error.what());
  }
}

}  // namespace rngcheck::contracts
