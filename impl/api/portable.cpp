// Checks a call, reserves its words, and hands it to a back end.
#include "rngcheck/portable.hpp"
#include <cstdint>
#include <optional>
#include <variant>

#include "impl/api/operator_rules.hpp"
#include "impl/base/float_environment.hpp"
#include "impl/cpu/portable.hpp"
#include "impl/cuda/portable.hpp"
#include "impl/reference/portable.hpp"
#include "rngcheck/config.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::portable {
namespace {

using cuda::Origin;
using detail::require_apart;
using detail::require_dtype;

uint64_t words_for(int64_t n, int per_element) {
  return advanced({}, static_cast<uint64_t>(n) * per_element).offset;
}

bool same_elements(const Tensor& one, const Tensor& other) {
  for (int axis = 0; axis < one.rank; ++axis) {
    if (one.shape[axis] > 1 && one.strides[axis] != other.strides[axis]) return false;
  }
  return one.data == other.data && one.dtype == other.dtype;
}

void validate_scaling(const Tensor& out, const std::optional<Tensor>& mask, const Tensor& input) {
  validate_output(out, "the output");
  validate_input(input, "the input");
  validate_alike(input, "the input", out, "the output");
  require_dtype(input, "the input", out.dtype);
  if (!same_elements(input, out)) require_apart(input, "the input", out, "the output");
  if (!mask) return;
  validate_input(*mask, "the mask");
  validate_alike(*mask, "the mask", out, "the output");
  require_dtype(*mask, "the mask", DType::u8);
  require_apart(*mask, "the mask", out, "the output");
  require_apart(*mask, "the mask", input, "the input");
}

Backend available_backend(const Execution& execution, Device device) {
  const Backend backend = select_backend(execution, device);
  if (device.is_cuda()) cuda::require_device(device.index);
  return backend;
}

void require_device(const GeneratorBase& generator, Device device) {
  if (generator.device() != device) {
    refuse("the output is on ", device, " but its generator is for ", generator.device(),
           "; use a generator of the output's device");
  }
}

/// Reserves `words` from a source, and has `run` draw them.
template <class Run>
struct Reservation {
  Device device;
  const Execution& execution;
  uint64_t words;
  Run run;

  void operator()(std::monostate /*none*/) const { (*this)(&default_generator(device)); }

  void operator()(Position position) const {
    const Backend backend = available_backend(execution, device);
    advanced(position, words);
    if (words > 0) run(backend, Origin{position});
  }

  void operator()(Generator* generator) const {
    require_device(*generator, device);
    const Backend backend = available_backend(execution, device);
    if (device.is_cuda() && execution.stream != nullptr && cuda::is_capturing(execution.stream)) {
      refuse(
          "a captured call with a host Generator would replay the same numbers; use a "
          "DeviceGenerator, or a fixed Position if that is meant");
    }
    if (words > 0) run(backend, Origin{generator->reserve(words)});
  }

  void operator()(DeviceGenerator* generator) const {
    require_device(*generator, device);
    available_backend(execution, device);
    if (words == 0) return;
    generator->reserve(words, execution.stream, [this](const DeviceGenerator::State* state) {
      run(Backend::cuda, Origin{.state = state, .words = words});
    });
  }
};

template <class Run>
void draw(const Tensor& out, int words_per_element, Source source, const Execution& execution,
          Run run) {
  const uint64_t words = words_for(out.size(), words_per_element);
  std::visit(Reservation<Run>{out.device, execution, words, run}, source.from);
}

}  // namespace

uint64_t words_used(const Law& law, DType dtype, int64_t n) {
  const detail::DefaultFloatEnvironment environment;
  element_count({&n, 1});
  if (const auto* const dropping = std::get_if<Dropout>(&law)) {
    detail::plan_dropout(*dropping, dtype);
    return words_for(n, 1);
  }
  return words_for(n, detail::words_per_element(detail::plan_fill(law, dtype)));
}

void fill(const Tensor& out, const Law& law, Source source, const Execution& execution) {
  const detail::DefaultFloatEnvironment environment;
  validate_output(out, "the output");
  const detail::FillPlan plan = detail::plan_fill(law, out.dtype);
  const int words = detail::words_per_element(plan);
  draw(out, words, source, execution, [&](Backend backend, const Origin& origin) {
    if (backend == Backend::reference) {
      reference::portable_fill(out, law, origin.position);
    } else if (backend == Backend::cpu) {
      cpu::portable_fill(out, plan, origin.position, execution.workers);
    } else if constexpr (kHasCuda) {
      cuda::portable_fill(out, plan, origin, execution);
    }
  });
}

void bernoulli(const Tensor& out, const Tensor& p, Source source, const Execution& execution) {
  const detail::DefaultFloatEnvironment environment;
  validate_output(out, "the output");
  require_dtype(out, "the output", DType::u8);
  validate_input(p, "p");
  validate_alike(p, "p", out, "the output");
  if (!is_float(p.dtype)) refuse("p must be f16, bf16, f32 or f64, not ", p.dtype);
  require_apart(p, "p", out, "the output");
  if (!p.device.is_cuda()) cpu::validate_probabilities(p);
  draw(out, 1, source, execution, [&](Backend backend, const Origin& origin) {
    if (backend == Backend::reference) {
      reference::portable_bernoulli(out, p, origin.position);
    } else if (backend == Backend::cpu) {
      cpu::portable_bernoulli(out, p, origin.position, execution.workers);
    } else if constexpr (kHasCuda) {
      cuda::portable_bernoulli(out, p, origin, execution);
    }
  });
}

void dropout(const Tensor& out, const std::optional<Tensor>& mask, const Tensor& input, Dropout law,
             Source source, const Execution& execution) {
  const detail::DefaultFloatEnvironment environment;
  if (mask) validate_output(*mask, "the mask");
  validate_scaling(out, mask, input);
  const detail::DropoutPlan plan = detail::plan_dropout(law, out.dtype);
  draw(out, 1, source, execution, [&](Backend backend, const Origin& origin) {
    if (backend == Backend::reference) {
      reference::portable_dropout(out, mask, input, law, origin.position);
    } else if (backend == Backend::cpu) {
      cpu::portable_dropout(out, mask, input, plan, origin.position, execution.workers);
    } else if constexpr (kHasCuda) {
      cuda::portable_dropout(out, mask, input, plan, origin, execution);
    }
  });
}

void dropout_backward(const Tensor& input_gradient, const Tensor& mask, const Tensor& out_gradient,
                      Dropout law, const Execution& execution) {
  const detail::DefaultFloatEnvironment environment;
  validate_scaling(input_gradient, mask, out_gradient);
  const double scale = detail::plan_dropout(law, input_gradient.dtype).scale;
  const Backend backend = available_backend(execution, input_gradient.device);
  if (input_gradient.size() == 0) return;
  if (backend == Backend::reference) {
    reference::portable_dropout_backward(input_gradient, mask, out_gradient, law);
  } else if (backend == Backend::cpu) {
    cpu::portable_dropout_backward(input_gradient, mask, out_gradient, scale, execution.workers);
  } else if constexpr (kHasCuda) {
    cuda::portable_dropout_backward(input_gradient, mask, out_gradient, scale, execution);
  }
}

void stochastic_round(const Tensor& out, const Tensor& input, Source source,
                      const Execution& execution) {
  const detail::DefaultFloatEnvironment environment;
  validate_output(out, "the output");
  if (out.dtype != DType::f16 && out.dtype != DType::bf16)
    refuse("stochastic rounding is to f16 or bf16, not ", out.dtype);
  validate_input(input, "the input");
  validate_alike(input, "the input", out, "the output");
  require_dtype(input, "the input", DType::f32);
  require_apart(input, "the input", out, "the output");
  draw(out, 1, source, execution, [&](Backend backend, const Origin& origin) {
    if (backend == Backend::reference) {
      reference::portable_stochastic_round(out, input, origin.position);
    } else if (backend == Backend::cpu) {
      cpu::portable_stochastic_round(out, input, origin.position, execution.workers);
    } else if constexpr (kHasCuda) {
      cuda::portable_stochastic_round(out, input, origin, execution);
    }
  });
}

void permutation(const Tensor& out, Source source, const Execution& execution) {
  validate_output(out, "the output");
  permutation_shard(out, {.n = out.size()}, source, execution);
}

void permutation_shard(const Tensor& out, Shard shard, Source source, const Execution& execution) {
  validate_output(out, "the output");
  detail::validate_permutation(out.extents(), out.dtype, shard);
  const auto run = [&](Backend backend, const Origin& origin) {
    if (out.size() == 0) return;
    if (backend == Backend::reference) {
      reference::portable_permutation(out, shard, origin.position);
    } else if (backend == Backend::cpu) {
      cpu::portable_permutation(out, shard, origin.position, execution.workers);
    } else if constexpr (kHasCuda) {
      cuda::portable_permutation(out, shard, origin, execution);
    }
  };
  std::visit(Reservation<decltype(run)>{out.device, execution, kPermutationWords, run},
             source.from);
}

}  // namespace rngcheck::portable
