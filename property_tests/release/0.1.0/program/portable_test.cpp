// The generators and operators of the installed headers, on the host.
#include <gtest/gtest.h>

#include "rngcheck/error.hpp"
#include "rngcheck/generator.hpp"
#include "rngcheck/multiplex.hpp"
#include "rngcheck/portable.hpp"
#include "rngcheck/prepared_operator.hpp"
#include "rngcheck/sequence_erase.hpp"

namespace {

using namespace rngcheck;
using Integers = std::vector<int32_t>;
using Reals = std::vector<float>;
using Mask = std::vector<uint8_t>;

Tensor view(Integers& values) {
  return Tensor::flat(values.data(), DType::i32, std::ssize(values));
}
Tensor view(Reals& values) { return Tensor::flat(values.data(), DType::f32, std::ssize(values)); }
Tensor view(Mask& values) { return Tensor::flat(values.data(), DType::u8, std::ssize(values)); }

/// Random123's answer for a key and counter of zeros.
constexpr uint32_t kFirstWord = 0x6627E8D5;

uint32_t next_word(portable::Source source) {
  uint32_t word = 0;
  portable::fill(Tensor::flat(&word, DType::u32, 1), Bits{}, source);
  return word;
}

TEST(ReleasedProgram, Generator) {
  static_assert(kWordsPerBlock == 4 && kLastOffset == UINT64_MAX - 3);
  Generator generator(Device::cpu(), 1, 2);
  GeneratorBase& base = generator;
  EXPECT_TRUE(base.device() == Device::cpu());
  EXPECT_TRUE(generator.reserve(5) == (Position{1, 2, 0}));
  base.skip(4);
  EXPECT_TRUE(base.position() == advanced({.seed = 1, .subsequence = 2, .offset = 8}, 1));
  const std::vector<std::byte> saved = base.save();
  base.set_position({3, 4, 16});
  base.seek(20);
  EXPECT_TRUE(base.position() == (Position{3, 4, 20}));
  base.seed(5, 6);
  EXPECT_TRUE(base.position() == (Position{5, 6, 0}));
  base.seed(0);
  EXPECT_EQ(next_word(generator), kFirstWord);
  base.restore(saved);
  EXPECT_TRUE(base.position() == (Position{1, 2, 12}));
  EXPECT_TRUE(Generator().position() == Position{});
}

TEST(ReleasedProgram, GeneratorOfItsOwn) {
  class Own final : public GeneratorBase {
   public:
    Own() : GeneratorBase(Device::cpu()) {}
    using GeneratorBase::mutex;
    using GeneratorBase::take;
    Position held;

   private:
    Position load() const override { return held; }
    void store(Position position) override { held = position; }
  } own;
  own.take(1);
  const std::scoped_lock lock(own.mutex());
  EXPECT_EQ(own.held.offset, 4U);
}

TEST(ReleasedProgram, DefaultGenerators) {
  const std::vector<std::byte> before = save_all();
  seed_all(7, Streams::one_per_device);
  EXPECT_TRUE(default_generator(Device::cuda(1)).position() == (Position{7, 2, 0}));
  const std::vector<std::byte> seven = save_all();
  seed_all(3, Streams::same);
  seed_all(0);
  uint32_t word = 0;
  portable::fill(Tensor::flat(&word, DType::u32, 1), Bits{});
  EXPECT_EQ(word, kFirstWord);
  restore_all(seven);
  EXPECT_EQ(default_generator(Device::cpu()).position().seed, 7U);
  restore_all(before);
}

TEST(ReleasedProgram, PortableOperators) {
  EXPECT_EQ(portable::words_used(Randint{0, 6}, DType::i32, 3), 8U);
  EXPECT_EQ(next_word(Position{}), kFirstWord);
  EXPECT_TRUE(std::holds_alternative<std::monostate>(portable::Source().from));

  Reals out(1);
  portable::fill(view(out), Uniform{}, Position{}, {.backend = Backend::reference});
  EXPECT_EQ(out[0], (kFirstWord >> 8) * 0x1p-24F);

  Mask mask(4);
  Reals p = {0, 1, 1, 0};
  portable::bernoulli(view(mask), view(p), Position{}, {});
  EXPECT_EQ(mask, (Mask{0, 1, 1, 0}));

  Reals values = {1, 2, 3, 4};
  Reals dropped(4);
  portable::dropout(view(dropped), view(mask), view(values), Dropout{0.5}, Position{}, {});
  EXPECT_EQ(dropped, (Reals{0, 4, 6, 8}));
  Reals gradient(4);
  portable::dropout_backward(view(gradient), view(mask), view(values), {0.5});
  EXPECT_EQ(gradient, dropped);
  portable::dropout(view(values), std::nullopt, view(values), {0.5}, Position{});
  EXPECT_EQ(values, dropped);
}

TEST(ReleasedProgram, Multiplex) {
  Reals first = {1, 2};
  Reals second = {3, 4};
  Integers ids = {1, 0};
  Reals out(2);
  const std::vector<Tensor> both = {view(first), view(second)};
  multiplex(both, view(ids), view(out));
  EXPECT_EQ(out, (Reals{3, 2}));
  multiplex_grad(view(out), view(ids), both, {.backend = Backend::reference});
  EXPECT_EQ(first, (Reals{0, 2}));

  const std::unique_ptr<PreparedOperator> forward = prepare_multiplex(both, view(ids), view(out));
  ids[1] = 1;
  forward->run();
  forward->check(nullptr);
  EXPECT_EQ(out, (Reals{3, 0}));
  prepare_multiplex_grad(view(out), view(ids), both)->run({.workers = 1});
  EXPECT_EQ(first, (Reals{0, 0}));
}

TEST(ReleasedProgram, SequenceErase) {
  Integers values = {1, 2, 3, 2};
  Integers offsets = {0, 2, 4};
  Integers tokens = {2};
  Integers out(4);
  Integers left(3);
  EXPECT_EQ(sequence_erase({view(values), {view(offsets)}, view(tokens), view(out), view(left)}),
            2);
  EXPECT_EQ(out, (Integers{1, 3, 0, 0}));
  const EraseOperands operands{.values = view(values),
                               .lod = {view(offsets)},
                               .tokens = view(tokens),
                               .out = view(out),
                               .out_offsets = view(left)};
  EXPECT_EQ(sequence_erase(operands, {.backend = Backend::reference}), 2);
  tokens[0] = 1;
  prepare_sequence_erase(operands)->run();
  EXPECT_EQ(left, (Integers{0, 1, 3}));
}

TEST(ReleasedProgram, PreparedOperatorOfItsOwn) {
  struct Own final : PreparedOperator {
    Own() : PreparedOperator(Device::cpu()) {}
    void check(void* /*stream*/) override { throw InvalidArgument("bad data"); }
    void execute(const Execution& execution) override { ran_on = execution.backend; }
    std::optional<Backend> ran_on;
  } own;
  own.run();
  EXPECT_TRUE(own.ran_on == Backend::cpu);
  EXPECT_THROW(own.check(nullptr), InvalidArgument);
}

}  // namespace
