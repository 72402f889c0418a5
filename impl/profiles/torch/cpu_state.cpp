#include "impl/profiles/torch/cpu_state.hpp"

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "impl/profiles/common/twister_call.hpp"

namespace rngcheck::detail {
namespace {

using reference::Twister32;

constexpr size_t kStateBytes = 5056;
constexpr uint64_t kWords = Twister32::kWords;

/// PyTorch counts both ways: `left` is 1 when the next draw twists, and `next` indexes the words.
uint64_t words_used(uint64_t left, uint64_t next) {
  if (left == 1 && next == 0) return kWords;
  if (next < 1 || next > kWords || left != kWords + 1 - next) {
    refuse("the saved torch-cpu state is damaged: left is ", left, " and next is ", next,
           ", which no run of PyTorch leaves");
  }
  return next;
}

}  // namespace

TorchCpuState TorchCpuState::from_bytes(std::span<const std::byte> bytes) {
  StateReader reader(bytes, "torch-cpu");
  reader.expect_remaining(kStateBytes);
  TorchCpuState state(reader.number());
  const uint64_t left = reader.number(4);
  if (reader.number(4) == 0) refuse("the saved torch-cpu state is damaged: it was never seeded");
  const uint64_t used = words_used(left, reader.number());
  Twister32::Words words;
  for (uint32_t& word : words) word = static_cast<uint32_t>(reader.number());
  state.engine = checked_engine<Twister32>(words, used);

  reader.number();  // Unused fields lie either side of the spare, and padding after each flag.
  const auto spare = std::bit_cast<double>(reader.number());
  reader.number();
  if (reader.number(4) != 0) state.spare_normal = spare;
  reader.number(4);
  const auto single = static_cast<uint32_t>(reader.number(4));
  if (reader.number(1) != 0) state.spare_single = single;
  return state;
}

std::vector<std::byte> TorchCpuState::to_bytes() const {
  Twister32 settled = engine;
  const auto view = settled.view();
  const bool just_seeded =
      view.used == kWords && view.words == TorchCpuState(seed).engine.view().words;
  StateWriter writer;
  writer.number(seed);
  writer.number(kWords + 1 - view.used, 4);
  writer.number(1, 4);
  writer.number(just_seeded ? 0 : view.used);
  for (const uint32_t word : view.words) writer.number(word);

  writer.number(0);
  writer.number(std::bit_cast<uint64_t>(spare_normal.value_or(0)));
  writer.number(0);
  writer.number(spare_normal ? 1 : 0);
  writer.number(spare_single.value_or(0), 4);
  writer.number(spare_single ? 1 : 0, 4);
  return writer.take();
}

}  // namespace rngcheck::detail
