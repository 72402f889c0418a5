// Streams whose elements are drawn one after another from one engine.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <utility>

#include "rngcheck/dtype.hpp"

namespace rngcheck::reference {

/// The elements of one call, in order.
template <class Engine>
class Sampler {
 public:
  virtual ~Sampler() = default;
  /// The bits of the next element.
  virtual uint64_t next(Engine& engine) = 0;
  virtual void skip(Engine& engine, int64_t count) = 0;
};

template <class Engine>
using SamplerPtr = std::unique_ptr<Sampler<Engine>>;

/// For an element whose number of words depends on the words.
inline constexpr int kVaryingWords = -1;

/// Each element is `draw(engine)`, which takes `words` words.
template <class Engine, class Draw>
SamplerPtr<Engine> make_sampler(int words, Draw draw) {
  class Each final : public Sampler<Engine> {
   public:
    Each(int words_each, Draw draw_one) : words_(words_each), draw_(std::move(draw_one)) {}
    uint64_t next(Engine& engine) override { return draw_(engine); }
    void skip(Engine& engine, int64_t count) override {
      if (words_ != kVaryingWords) return engine.discard(count * words_);
      for (int64_t i = 0; i < count; ++i) draw_(engine);
    }

   private:
    int words_;
    Draw draw_;
  };
  return std::make_unique<Each>(words, std::move(draw));
}

template <class Engine>
SamplerPtr<Engine> raw_words() {
  return make_sampler<Engine>(1, [](Engine& engine) { return engine(); });
}

/// The bits of `value` as a framework casts it: f16 and bf16 are reached through f32.
inline uint64_t cast_bits(DType dtype, double value) {
  if (dtype == DType::f64) return std::bit_cast<uint64_t>(value);
  const auto single = static_cast<float>(value);
  return dtype == DType::f32 ? std::bit_cast<uint32_t>(single) : bits_of(dtype, single);
}

inline double cast_value(DType dtype, double value) {
  return value_of(dtype, cast_bits(dtype, value));
}

}  // namespace rngcheck::reference
