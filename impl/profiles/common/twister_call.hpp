// What the profiles over Mersenne Twisters share. Their state stays on the host: a CUDA call hands
// the kernel a copy, and the host skips what the kernel draws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include "impl/base/state_bytes.hpp"
#include "impl/cuda/twister.hpp"
#include "impl/profiles/common/ordered_call.hpp"
#include "impl/reference/elements.hpp"
#include "impl/reference/sampler.hpp"

namespace rngcheck::detail {

/// Of the ops that draw from a Mersenne Twister, only bits and uniform run on CUDA.
inline void declare_reference_only(OpInfo& op) { op.backends = {Backend::reference}; }

inline void declare_libm_normal(OpInfo& op) {
  declare_reference_only(op);
  op.follows_libm = op.dtype == DType::f64;
}

/// It points into `engine`, and holds until that is next used.
template <class Engine>
cuda::TwisterShare<typename Engine::Word> share_of(Engine& engine, int64_t first, int64_t count) {
  const auto view = engine.view();
  return {view.words.data(), static_cast<int>(view.used), first, count};
}

/// A call that draws every element from one engine.
template <class Engine>
class TwisterCall : public OrderedCall {
 public:
  using Kernel = std::function<void(const cuda::TwisterShare<typename Engine::Word>&, const Tensor&,
                                    const Execution&)>;

  TwisterCall(int64_t n, Engine& engine, reference::SamplerPtr<Engine> sampler, Kernel kernel = {})
      : OrderedCall(n), engine_(engine), sampler_(std::move(sampler)), kernel_(std::move(kernel)) {}

 protected:
  void make(int64_t first, const Operands& part, const Execution& execution) override {
    const int64_t count = part.out.size();
    if (!part.out.device.is_cuda()) {
      for (int64_t i = 0; i < count; ++i) reference::store_bits(part.out, i, next());
      return;
    }
    if (!kernel_) refuse("this op has no CUDA back end; give it an output on the CPU");
    kernel_(share_of(engine_, 0, count), part.out, execution);
    skip(first, count);
  }

  uint64_t next() { return sampler_->next(engine_); }
  void use(reference::SamplerPtr<Engine> sampler) { sampler_ = std::move(sampler); }

 private:
  void skip(int64_t /*first*/, int64_t count) final { sampler_->skip(engine_, count); }

  Engine& engine_;
  reference::SamplerPtr<Engine> sampler_;
  Kernel kernel_;
};

/// Refuses a state that no seed leads to, on which a rejection loop would never end.
template <class Engine>
Engine checked_engine(const typename Engine::Words& words, uint64_t used) {
  if (used > Engine::kWords) {
    refuse("the saved state is damaged: an engine is at word ", used, " of ", Engine::kWords);
  }
  if (Engine::is_stuck(words)) refuse("the saved state is damaged: an engine's words are all zero");
  return {words, used};
}

template <class Engine>
inline constexpr size_t kSavedEngineBytes = 2 + sizeof(typename Engine::Words);

template <class Engine>
void write_engine(StateWriter& writer, Engine engine) {
  const auto view = engine.view();
  writer.number(view.used, 2);
  for (const auto word : view.words) writer.number(word, sizeof(word));
}

template <class Engine>
Engine read_engine(StateReader& reader) {
  const uint64_t used = reader.number(2);
  typename Engine::Words words;
  for (auto& word : words) word = reader.number(sizeof(word));
  return checked_engine<Engine>(words, used);
}

}  // namespace rngcheck::detail
