#include "impl/cpu/portable.hpp"
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <variant>

#include "impl/cpu/sampling_simd.hpp"
#include "impl/cpu/shares.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::cpu {
namespace {

constexpr int kMostWordsPerElement = 4;

class ChunkWords {
 public:
  ChunkWords(Position start, int per_element) : start_(start), per_element_(per_element) {}

  const uint32_t* of(Chunk chunk) {
    Position at = start_;
    at.offset += static_cast<uint64_t>(chunk.first) * per_element_;
    generate_words(at, chunk.padded() * per_element_, words_);
    return words_;
  }

 private:
  Position start_;
  int per_element_;
  alignas(64) uint32_t words_[kChunkSize * kMostWordsPerElement];
};

void write_scaled(WorkingView& out, WorkingView& input, Chunk chunk, const void* kept,
                  double scale) {
  out.write(chunk, Rounding::nearest, [&](void* values) {
    scale_kept(out.dtype(), input.read(chunk), static_cast<const uint8_t*>(kept), scale,
               chunk.count, values);
  });
}

template <class Value>
void generate_in_place(void (*generate)(Position, size_t, Value*), const Tensor& out,
                       Position start, int workers) {
  share_out(out.size(), workers, [&](Share share) {
    Position at = start;
    at.offset += share.begin;
    generate(at, share.end - share.begin, static_cast<Value*>(out.data) + share.begin);
  });
}

bool is_unit_f32(const Tensor& out, const detail::FillPlan& plan) {
  const auto* const uniform = std::get_if<detail::UniformTransform<float>>(&plan);
  return out.dtype == DType::f32 && uniform != nullptr && uniform->is_unit();
}

}  // namespace

void portable_fill(const Tensor& out, const detail::FillPlan& plan, Position start, int workers) {
  // These are so cheap that chunks, and a second pass over each, would be much of their time.
  if (detail::Strides(out).is_dense()) {
    if (std::holds_alternative<detail::BitsTransform>(plan)) {
      return generate_in_place(generate_words, out, start, workers);
    }
    if (is_unit_f32(out, plan)) return generate_in_place(generate_units, out, start, workers);
  }
  const Rounding rounding = std::visit(
      []<class Transform>(const Transform&) {
        return detail::kRoundsDown<Transform> ? Rounding::down : Rounding::nearest;
      },
      plan);
  share_out(out.size(), workers, [&](Share share) {
    ChunkWords words(start, detail::words_per_element(plan));
    WorkingView view(out);
    share.for_each_chunk([&](Chunk chunk) {
      view.write(chunk, rounding, [&](void* values) {
        transform_words(plan, words.of(chunk), chunk.padded(), values);
      });
    });
  });
}

void portable_bernoulli(const Tensor& out, const Tensor& p, Position start, int workers) {
  share_out(out.size(), workers, [&](Share share) {
    ChunkWords words(start, 1);
    WorkingView chances(p);
    ChunkView view(out);
    share.for_each_chunk([&](Chunk chunk) {
      const uint32_t* const word = words.of(chunk);
      chances.visit_reals(chunk, [&](const auto* chance) {
        view.write(chunk, [&](void* flags) {
          std::transform(
              chance, chance + chunk.count, word, static_cast<uint8_t*>(flags),
              [](auto one, uint32_t w) { return detail::BernoulliTransform::of(one)(w); });
        });
      });
    });
  });
}

void portable_dropout(const Tensor& out, const std::optional<Tensor>& mask, const Tensor& input,
                      const detail::DropoutPlan& plan, Position start, int workers) {
  const detail::FillPlan drops = plan.drops;
  share_out(out.size(), workers, [&](Share share) {
    ChunkWords words(start, 1);
    WorkingView from(input);
    WorkingView to(out);
    std::optional<ChunkView> mask_view;
    if (mask) mask_view.emplace(*mask);
    alignas(64) uint8_t kept[kChunkSize] = {};
    share.for_each_chunk([&](Chunk chunk) {
      transform_words(drops, words.of(chunk), chunk.padded(), kept);
      for (uint8_t& flag : kept) flag ^= 1;
      write_scaled(to, from, chunk, kept, plan.scale);
      if (mask)
        mask_view->write(chunk, [&](void* flags) { std::memcpy(flags, kept, chunk.count); });
    });
  });
}

void portable_dropout_backward(const Tensor& out, const Tensor& mask, const Tensor& gradient,
                               double scale, int workers) {
  share_out(out.size(), workers, [&](Share share) {
    ChunkView kept(mask);
    WorkingView from(gradient);
    WorkingView to(out);
    share.for_each_chunk(
        [&](Chunk chunk) { write_scaled(to, from, chunk, kept.read(chunk), scale); });
  });
}

void portable_stochastic_round(const Tensor& out, const Tensor& input, Position start,
                               int workers) {
  share_out(out.size(), workers, [&](Share share) {
    ChunkWords words(start, 1);
    ChunkView from(input);
    ChunkView to(out);
    share.for_each_chunk([&](Chunk chunk) {
      to.write(chunk, [&](void* halves) {
        round_by_words(out.dtype, static_cast<const float*>(from.read(chunk)), words.of(chunk),
                       chunk.count, static_cast<uint16_t*>(halves));
      });
    });
  });
}

void validate_probabilities(const Tensor& p) {
  WorkingView view(p);
  Share{0, p.size()}.for_each_chunk([&](Chunk chunk) {
    view.visit_reals(chunk, [&](const auto* values) {
      for (int64_t i = 0; i < chunk.count; ++i) {
        const double value = values[i];
        if (!detail::is_probability(value)) {
          refuse("p must be from 0 to 1, not ", value, " at element ", chunk.first + i);
        }
      }
    });
  });
}

}  // namespace rngcheck::cpu
