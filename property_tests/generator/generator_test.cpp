// These also run under ThreadSanitizer, so no call here is large enough to use OpenMP.
#include "rngcheck/generator.hpp"

#include <rapidcheck/state.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <ostream>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "impl/reference/philox.hpp"
#include "property_tests/support/property.hpp"
#include "rngcheck/portable.hpp"

namespace rngcheck::testing {
namespace {

std::vector<uint32_t> draw_words(portable::Source source, int64_t n) {
  std::vector<uint32_t> words(n);
  portable::fill(Tensor::flat(words.data(), DType::u32, n), Bits{}, source);
  return words;
}

std::vector<uint32_t> words_at(Position start, int64_t n) {
  std::vector<uint32_t> words;
  for (uint64_t i = start.offset; std::ssize(words) < n; ++i) {
    words.push_back(reference::philox_block(start.seed, start.subsequence, i / 4)[i % 4]);
  }
  return words;
}

TEST(Generator, ThreadsGetRangesThatTileTheStream) {
  using Range = std::pair<uint64_t, uint64_t>;
  constexpr int kThreads = 4;
  constexpr int kEach = 20000;
  Generator generator;
  std::vector<Range> ranges(kThreads * kEach);
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      for (int i = 0; i < kEach; ++i) {
        const uint64_t words = 1 + (i + thread) % 13;
        ranges[thread * kEach + i] = {generator.reserve(words).offset, (words + 3) / 4 * 4};
      }
    });
  }
  threads.clear();
  std::ranges::sort(ranges);
  uint64_t end = 0;
  for (const auto& [start, words] : ranges) {
    ASSERT_EQ(start, end);
    end += words;
  }
  EXPECT_EQ(generator.position().offset, end);
}

TEST(Generator, NoThreadSeesHalfOfASeeding) {
  Generator generator;
  const std::jthread seeder([&] {
    for (uint64_t i = 1; i <= 20000; ++i) generator.seed(i, i);
  });
  for (int i = 0; i < 20000; ++i) {
    const Position position = generator.reserve(4);
    ASSERT_EQ(position.seed, position.subsequence);
  }
}

struct Model {
  Position now;
  std::optional<Position> saved;

  /// Moves on, unless the words do not fit.
  bool advance(uint64_t words) {
    const __uint128_t end = now.offset + (__uint128_t{words} + 3) / 4 * 4;
    if (end > UINT64_MAX) return false;
    now.offset = static_cast<uint64_t>(end);
    return true;
  }
};

struct Machine {
  Generator generator;
  std::vector<std::byte> saved;
};

struct Step : rc::state::Command<Model, Machine> {
  enum Kind : uint8_t { seed, seek, draw, draw_fixed, skip, save, restore };
  static constexpr std::array kNames = {"seed", "seek", "draw",   "draw_fixed",
                                        "skip", "save", "restore"};

  Kind kind = static_cast<Kind>(*between(seed, restore));
  uint64_t number = *rc::gen::oneOf(edgy_u64(), rc::gen::element(kLastOffset, kLastOffset - 8));
  int64_t count = *between(0, 20);

  void checkPreconditions(const Model& model) const override {
    RC_PRE(kind != restore || model.saved.has_value());
  }

  /// False if the step must be refused.
  bool predict(Model& model) const {
    if (kind == draw) return model.advance(count);
    if (kind == skip) return model.advance(number);
    if (kind == seek && number % 4 != 0) return false;
    if (kind == seek) model.now.offset = number;
    if (kind == seed) model.now = {number, static_cast<uint64_t>(count), 0};
    if (kind == save) model.saved = model.now;
    if (kind == restore) model.now = *model.saved;
    return true;
  }

  void perform(const Model& before, Machine& machine) const {
    const Position fixed{number};
    if (kind == seed) machine.generator.seed(number, count);
    if (kind == seek) machine.generator.seek(number);
    if (kind == skip) machine.generator.skip(number);
    if (kind == save) machine.saved = machine.generator.save();
    if (kind == restore) machine.generator.restore(machine.saved);
    if (kind == draw)
      RC_ASSERT(draw_words(machine.generator, count) == words_at(before.now, count));
    if (kind == draw_fixed) RC_ASSERT(draw_words(fixed, count) == words_at(fixed, count));
  }

  void apply(Model& model) const override { predict(model); }

  void run(const Model& before, Machine& machine) const override {
    Model after = before;
    const bool allowed = predict(after);
    try {
      perform(before, machine);
      RC_ASSERT(allowed);
    } catch (const InvalidArgument&) {
      RC_ASSERT(!allowed);
    }
    RC_ASSERT(machine.generator.position() == after.now);
  }

  void show(std::ostream& out) const override {
    out << kNames[kind] << '(' << number << ", " << count << ')';
  }
};

TEST(Generator, FollowsItsModel) {
  for_all(150, [] {
    Machine machine;
    rc::state::check(Model{}, machine, rc::state::gen::execOneOfWithArgs<Step>());
  });
}

TEST(Generator, SavesAFixedFormatAndRefusesAnyOther) {
  Generator generator(Device::cpu(), 0x0102, 3);
  generator.seek(8);
  const auto bytes = generator.save();
  using namespace std::string_view_literals;
  EXPECT_EQ(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()),
            "RNGC\1\0\10\0portable\2\1\0\0\0\0\0\0\3\0\0\0\0\0\0\0\10\0\0\0\0\0\0\0"sv);

  Generator other(Device::cuda(), 9);
  const auto with = [&](size_t index, int value) {
    auto changed = bytes;
    changed.resize(std::max(changed.size(), index + 1));
    changed[index] = static_cast<std::byte>(value);
    return changed;
  };
  for (size_t size = 0; size < bytes.size(); ++size) {
    RNGCHECK_EXPECT_REFUSED(other.restore({bytes.data(), size}), "pass all of what save returned");
  }
  RNGCHECK_EXPECT_REFUSED(other.restore(with(40, 0)), "40 bytes, not 41");
  RNGCHECK_EXPECT_REFUSED(other.restore(with(4, 2)), "format version 2");
  RNGCHECK_EXPECT_REFUSED(other.restore(with(32, 9)), "multiple of 4, not 9");
  RNGCHECK_EXPECT_REFUSED(other.restore(save_all()), "another generator's state");
  EXPECT_EQ(other.position(), Position{9});
  other.restore(bytes);
  EXPECT_EQ(other.position(), generator.position());
}

TEST(Generator, ServesOnlyItsOwnDevice) {
  Generator generator(Device::cuda(1));
  RNGCHECK_EXPECT_REFUSED(draw_words(generator, 4), "on cpu but its generator is for cuda:1");
  EXPECT_EQ(generator.position(), Position{});
  RNGCHECK_EXPECT_REFUSED(default_generator(Device::cuda(-1)), "no device has index -1");
  RNGCHECK_EXPECT_REFUSED(DeviceGenerator{Device::cpu()}, "needs a CUDA device");
}

// Default generators are host state, so these need no GPU. Each test has devices of its own, which
// no earlier test in the process can have made.

TEST(GeneratorDefaults, SeedingCoversThoseNotMadeYet) {
  seed_all(7);
  EXPECT_EQ(draw_words({}, 5), words_at({7}, 5));
  EXPECT_EQ(default_generator(Device::cpu()).position(), (Position{7, 0, 8}));
  EXPECT_EQ(default_generator(Device::cuda(10)).position(), Position{7});
  seed_all(8, Streams::one_per_device);
  EXPECT_EQ(default_generator(Device::cpu()).position(), (Position{8, 0, 0}));
  EXPECT_EQ(default_generator(Device::cuda(10)).position(), (Position{8, 11, 0}));
  EXPECT_EQ(default_generator(Device::cuda(11)).position(), (Position{8, 12, 0}));
}

TEST(GeneratorDefaults, RestoringRewindsThoseMadeSinceTheSave) {
  seed_all(1, Streams::one_per_device);
  default_generator(Device::cuda(20)).set_position({5, 6, 8});
  const auto saved = save_all();
  seed_all(2);
  default_generator(Device::cuda(21)).skip(100);
  restore_all(saved);
  EXPECT_EQ(default_generator(Device::cuda(20)).position(), (Position{5, 6, 8}));
  EXPECT_EQ(default_generator(Device::cuda(21)).position(), (Position{1, 22, 0}));
  EXPECT_EQ(default_generator(Device::cuda(22)).position(), (Position{1, 23, 0}));
  EXPECT_EQ(save_all(), saved);
}

TEST(GeneratorDefaults, ADamagedSaveRestoresNone) {
  seed_all(1);
  default_generator(Device::cpu()).skip(4);
  default_generator(Device::cuda(30)).skip(8);
  auto saved = save_all();
  seed_all(2);
  const auto before = save_all();
  RNGCHECK_EXPECT_REFUSED(restore_all({saved.data(), saved.size() - 1}), "pass all");
  saved[saved.size() - 8] = std::byte{1};
  RNGCHECK_EXPECT_REFUSED(restore_all(saved), "multiple of 4");
  EXPECT_EQ(save_all(), before);
}

TEST(GeneratorDefaults, ThreadsShareOneForEachDevice) {
  seed_all(3);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int device = 40; device < 140; ++device) default_generator(Device::cuda(device)).skip(4);
    });
  }
  threads.clear();
  for (int device = 40; device < 140; ++device) {
    ASSERT_EQ(default_generator(Device::cuda(device)).position(), (Position{3, 0, 16}));
  }
}

}  // namespace
}  // namespace rngcheck::testing
