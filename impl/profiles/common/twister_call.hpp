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

/// CUDA's logarithm, sine and cosine are not the C library's. `error` is in deviations.
inline void declare_libm_normal(OpInfo& op, double error) {
  op.follows_libm = op.dtype == DType::f64;
  op.tolerance = [error](const Params& params) {
    return Tolerance{error * real_param(params, "std"), 1};
  };
}

/// For a normal of up to 13 deviations, whose few steps may each be a spacing or two off.
inline double libm_error(DType working) { return working == DType::f64 ? 4e-14 : 1e-5; }

/// It points into `engine`, and holds until that is next used.
template <class Engine>
cuda::TwisterShare<typename Engine::Word> share_of(Engine& engine, int64_t first, int64_t count) {
  const auto view = engine.view();
  return {view.words.data(), static_cast<int>(view.used), first, count};
}

/// For a kernel that makes its elements in pairs or groups.
inline void require_aligned_part(int64_t first) {
  if (first % kPartMultiple != 0)
    refuse("a part must start at a multiple of ", kPartMultiple, ", not at ", first);
}

/// A call that draws every element from one engine.
template <class Engine>
class TwisterCall : public OrderedCall {
 public:
  /// Queues a part on a GPU. The engine is where the sampler has left it, and must stay there.
  using Kernel = std::function<void(Engine&, int64_t first, const Operands&, const Execution&)>;

  /// The same elements on the host and on a GPU.
  struct Method {
    reference::SamplerPtr<Engine> sampler;
    Kernel kernel;
  };

  TwisterCall(int64_t n, Engine& engine, Method method)
      : OrderedCall(n), engine_(engine), method_(std::move(method)) {}

 protected:
  void make(int64_t first, const Operands& part, const Execution& execution) override {
    const int64_t count = part.out.size();
    if (!part.out.device.is_cuda()) {
      for (int64_t i = 0; i < count; ++i) reference::store_bits(part.out, i, next());
      return;
    }
    method_.kernel(engine_, first, part, execution);
    skip(first, count);
  }

  uint64_t next() { return method_.sampler->next(engine_); }
  void use(Method method) { method_ = std::move(method); }

 private:
  void skip(int64_t /*first*/, int64_t count) final { method_.sampler->skip(engine_, count); }

  Engine& engine_;
  Method method_;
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
