#include "contracts/subjects/kernel_subject.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "contracts/subjects/expectations.hpp"
#include "contracts/subjects/kernel_state.hpp"

namespace rngcheck::contracts {
namespace {

constexpr std::string_view kCategorical = "categorical";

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

void check_status(int status, std::string_view function) {
  if (status == RNGCHECK_UNSUPPORTED) throw NotCovered("the kernel does not support that size");
  if (status != 0) throw SubjectFault(cat("its ", function, " returned ", status));
}

class KernelSubject final : public Subject {
 public:
  KernelSubject(SubjectInfo read, KernelDeclaration declared, std::vector<std::string> expects,
                std::optional<Model> model)
      : Subject(std::move(read)),
        declared_(std::move(declared)),
        expects_(std::move(expects)),
        model_(std::move(model)) {}

  Signature signature(const Trial& trial) const override {
    if (!info.shapes.allows(trial.shape) || trial.part)
      throw NotCovered("the kernel does not take that shape");
    return declared_.signature(trial.shape);
  }

  void make_inputs(const Trial& trial, std::span<Array> inputs) const override {
    Subject::make_inputs(trial, inputs);
    if (declared_.c.make_inputs != nullptr)
      with_host_inputs(trial, inputs, declared_.c.make_inputs);
  }

  std::unique_ptr<State> make_state(const Setting& /*setting*/) const override {
    if (declared_.c.state != nullptr) return make_opaque_state(*declared_.c.state);
    if (!info.is_random) return std::make_unique<KernelState>();
    return make_position_state([this](const Trial& trial) { return advance(trial); },
                               declared_.promises(RNGCHECK_DEVICE_POSITION));
  }

  uint64_t advance(const Trial& trial) const override {
    const rngcheck_call call = bare_call(trial);
    return info.has_offset ? declared_.c.reserve(&call) : 0;
  }

  void run(State& state, const Invocation& call) const override {
    const bool is_twin = call.backend != info.backends.front();
    check_status(invoke(is_twin ? declared_.c.cpu_twin : declared_.c.fill, state, call),
                 is_twin ? "twin" : "fill");
    static_cast<KernelState&>(state).called(call.trial);
  }

  void backward(State& state, const Invocation& forward, const Tensor& grad_output,
                const Tensor& grad_input) const override {
    if (forward.backend != info.backends.front()) throw NotCovered("a twin has no backward pass");
    const rngcheck_tensor upstream = c_view(grad_output, declared_.outputs.front().dtype);
    const rngcheck_tensor gradient = c_view(grad_input, declared_.inputs.front().dtype);
    check_status(invoke(declared_.c.backward, state, forward, &upstream, &gradient),
                 "backward pass");
  }

  std::optional<Expectation> expectation(const Trial& trial) const override {
    if (trial.output >= std::ssize(expects_) || expects_[trial.output].empty()) return std::nullopt;
    if (expects_[trial.output] != kCategorical) return parse_law(expects_[trial.output]);
    return probabilities(trial);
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
    if (model_) all.push_back({model_->subject.get(), model_->backend, model_->subject->info.name});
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
    try {
      return kernel(&call);
    } catch (const std::exception& thrown) {
      throw SubjectFault(cat("it threw an exception: ", thrown.what()));
    } catch (...) {
      throw SubjectFault("it threw an exception");
    }
  }

  void with_host_inputs(const Trial& trial, std::span<Array> inputs,
                        const std::function<void(const rngcheck_call*)>& work) const {
    std::vector<Tensor> tensors(inputs.size());
    std::ranges::transform(inputs, tensors.begin(), &Array::tensor);
    const auto views = c_views(tensors, declared_.inputs);
    rngcheck_call call = bare_call(trial);
    call.inputs = views.data();
    work(&call);
  }

  Categorical probabilities(const Trial& trial) const {
    const Signature operands = signature(trial);
    std::vector<Array> inputs(operands.inputs.begin(), operands.inputs.end());
    make_inputs(trial, inputs);
    Categorical rows{trial.shape.back()};
    rows.probabilities.resize(element_count(operands.outputs[trial.output].shape) * rows.classes);
    with_host_inputs(trial, inputs, [&](const rngcheck_call* call) {
      declared_.c.probabilities(call, rows.probabilities.data());
    });
    for (auto row = rows.probabilities.begin(); row != rows.probabilities.end();
         row += rows.classes) {
      const double sum = std::accumulate(row, row + rows.classes, 0.0);
      if (!(sum > 0) || std::isinf(sum) || *std::min_element(row, row + rows.classes) < 0) {
        throw SubjectFault(cat("its probabilities for row ",
                               (row - rows.probabilities.begin()) / rows.classes,
                               " are negative, all zero or not finite"));
      }
    }
    return rows;
  }

  KernelDeclaration declared_;
  /// For each output; empty for none.
  std::vector<std::string> expects_;
  std::optional<Model> model_;
};

/// `--expect` is for the first output that is observed.
std::vector<std::string> read_expects(const KernelDeclaration& declared, const SubjectInfo& info,
                                      const LoadSpec& spec) {
  std::vector<std::string> expects;
  expects.reserve(declared.outputs.size());
  for (const rngcheck_operand& output : declared.outputs)
    expects.emplace_back(output.expect != nullptr ? output.expect : "");
  if (!spec.expect.empty()) expects[info.observed.front().output] = spec.expect;
  for (size_t i = 0; i < expects.size(); ++i) {
    if (expects[i] != kCategorical) {
      const bool is_bits =
          !expects[i].empty() && std::holds_alternative<Bits>(parse_law(expects[i]));
      if (is_bits && is_float(dtype_of(declared.outputs[i].dtype)))
        refuse("'bits' is an expectation for integers");
    } else if (declared.c.probabilities == nullptr || declared.outputs[i].shared_axes != 0) {
      refuse("a categorical output needs `probabilities`, and cannot share axes");
    }
  }
  return expects;
}

}  // namespace

std::shared_ptr<const Subject> make_kernel_subject(KernelDeclaration declared,
                                                   const LoadSpec& spec) {
  const std::string name = declared.name;
  try {
    SubjectInfo info = declared.info();
    std::vector<std::string> expects = read_expects(declared, info, spec);
    Setting& setting = info.settings.front();
    std::optional<Model> model;
    if (!spec.like.empty()) {
      model = find_model(spec.like, dtype_of(declared.outputs.front().dtype), declared.on_gpu(),
                         spec.setting, expects.front());
      if (info.has_offset && !model->subject->info.has_offset) {
        refuse(spec.like,
               " has no offset, so a kernel like it needs a `state` of its own: see "
               "rngcheck/subject.h");
      }
      setting = model->setting;
      if (const std::string& remark = model->subject->info.remark; !remark.empty()) {
        info.remark = cat(spec.like, " is ", remark);
      }
    }
    if (info.bound_to_gpu && !setting.geometry && cuda::device_count() > 0)
      setting.geometry = cuda::geometry(0);
    return std::make_shared<KernelSubject>(std::move(info), std::move(declared), std::move(expects),
                                           std::move(model));
  } catch (const InvalidArgument& error) {
    refuse("subject '", name, "': ", error.what());
  }
}

}  // namespace rngcheck::contracts
