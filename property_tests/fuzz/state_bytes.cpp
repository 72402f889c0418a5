// Byte 0 chooses the profile, byte 1 the op, and byte 2 whether the rest is a state or edits to
// one.
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include "impl/profiles/op_definition.hpp"
#include "property_tests/fuzz/harness.hpp"
#include "tools/explain/origin.hpp"

namespace rngcheck::fuzz {
namespace {

using contracts::Bytes;

void draw_a_few(ProfileGenerator& generator, const OpInfo& op) {
  constexpr int64_t kCount = 67;
  explain::HostCall call(generator, {op.name, op.dtype, kCount});
  call.part(0, kCount);
  call.finish();
}

/// An edit is two bytes of place and one of value. A last odd byte cuts the state short.
Bytes edited(Bytes state, std::span<const std::byte> edits) {
  for (; edits.size() >= 3; edits = edits.subspan(3)) {
    const size_t place = static_cast<size_t>(edits[0]) | static_cast<size_t>(edits[1]) << 8;
    state[place % state.size()] = edits[2];
  }
  if (edits.size() == 1) state.resize(state.size() * static_cast<size_t>(edits[0]) / 256);
  return state;
}

}  // namespace

void try_input(std::string_view input) {
  if (input.size() < 3) return;
  const auto choice = [&](size_t i) { return static_cast<unsigned char>(input[i]); };
  const Profile& profile = profiles()[choice(0) % profiles().size()];
  const OpInfo& op = profile.ops[choice(1) % profile.ops.size()];
  if (detail::definition_of(op).needs_data != nullptr) return;
  const auto generator = profile.make_generator({GpuGeometry{2, 512}});
  draw_a_few(*generator, op);
  const Bytes before = generator->save();

  const auto rest = std::as_bytes(std::span(input)).subspan(3);
  const Bytes state = choice(2) % 2 == 0 ? edited(before, rest) : Bytes(rest.begin(), rest.end());
  if (!accepts([&] { generator->restore(state); })) {
    return require(generator->save() == before, "a refused state changes nothing");
  }
  const Bytes saved = generator->save();
  generator->restore(saved);
  require(generator->save() == saved, "a state reads back as it is written");
  // An engine that cannot jump would step all the way to its offset.
  if (profile.seeks_fast || profile.offset_multiple == 0 || generator->offset() < 1 << 16) {
    accepts([&] { draw_a_few(*generator, op); });
  }
}

}  // namespace rngcheck::fuzz
