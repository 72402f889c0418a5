// Random sequences of commands on one ProfileGenerator, which may hide spare normals, pools and
// cached engines. The model holds none of that: it lists the draws that led here, and replays them
// on a new generator with the reference back end.
#include <rapidcheck/state.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <ostream>
#include <vector>

#include "property_tests/support/buffers.hpp"
#include "property_tests/support/property.hpp"
#include "rngcheck/profile.hpp"
#include "rngcheck/text.hpp"

namespace rngcheck::testing {
namespace {

using Bytes = std::vector<std::byte>;

std::unique_ptr<ProfileGenerator> new_generator(const Profile& profile) {
  // So few threads that a small call takes several steps.
  return profile.make_generator({GpuGeometry{2, 256}});
}

/// A state, as the way to reach it from a new generator.
struct History {
  uint64_t seed = 0;
  uint64_t subsequence = 0;
  uint64_t first_offset = 0;
  std::vector<Request> draws;
};

struct Model {
  const Profile* profile;
  bool uses_gpu;
  History now;
  std::vector<History> snapshots;

  bool has_offset() const { return profile->offset_multiple != 0; }

  uint64_t advance(const Request& request) const {
    return new_generator(*profile)->advance(request);
  }

  uint64_t offset_after(size_t draws) const {
    uint64_t offset = now.first_offset;
    for (size_t i = 0; i < draws; ++i) offset += advance(now.draws[i]);
    return offset;
  }

  uint64_t offset() const { return offset_after(now.draws.size()); }

  bool has_room_for(const Request& request) const {
    return !has_offset() || advance(request) <= UINT64_MAX - offset();
  }

  std::vector<uint64_t> next_output(const Request& request) const {
    const auto generator = new_generator(*profile);
    generator->seed(now.seed, now.subsequence);
    if (now.first_offset != 0) generator->seek(now.first_offset);
    for (const Request& earlier : now.draws) draw(*generator, earlier);
    return draw(*generator, request).bits();
  }
};

struct Machine {
  std::unique_ptr<ProfileGenerator> generator;
  std::vector<Bytes> snapshots;
};

/// After each command the offset is the model's.
class Command : public rc::state::Command<Model, Machine> {
 public:
  void run(const Model& before, Machine& machine) const final {
    perform(before, machine);
    if (before.has_offset()) RC_ASSERT(machine.generator->offset() == nextState(before).offset());
  }

 private:
  virtual void perform(const Model& before, Machine& machine) const = 0;
};

/// The model stays as it is too, so later draws show a change that `save` would not.
void assert_refused(const ProfileGenerator& generator, const std::function<void()>& call) {
  const Bytes before = generator.save();
  RC_ASSERT_THROWS_AS(call(), InvalidArgument);
  const bool is_unchanged = generator.save() == before;
  RC_ASSERT(is_unchanged);
}

/// Shrinks towards the first.
template <class Items>
const Items::value_type& any_of(const Items& items) {
  return *std::next(items.begin(), *between(0, std::ssize(items) - 1));
}

int64_t any_size(const OpInfo& op) {
  // Each later draw replays this one, so large sizes are rare and the largest are left out.
  constexpr int64_t kLargest = 70'000;
  std::vector<int64_t> edges = {kLargest};
  std::ranges::copy_if(op.edge_sizes, std::back_inserter(edges),
                       [](int64_t edge) { return edge < kLargest; });
  const int64_t kind = *between(0, 149);
  if (kind < 65) return *between(0, 17);
  if (kind < 115) return *edgy_size(300);
  if (kind < 149) return *edgy_size(2600);
  return any_of(edges) + *between(-1, 1);
}

/// An op with a back end and a request that it takes.
struct AnyCall {
  explicit AnyCall(const Model& model) : op(&any_of(model.profile->ops)) {
    std::vector<Backend> backends = op->backends;
    if (!model.uses_gpu) std::erase(backends, Backend::cuda);
    backend = any_of(backends);
    std::vector<Params> settings = op->examples;
    settings.emplace(settings.begin());
    request = {op->name, op->dtype, any_size(*op), any_of(settings)};
  }

  std::string text() const {
    std::string text = cat(request.n, ' ', request.op, ' ', request.dtype, " on ", backend);
    for (const auto& [name, value] : request.params) text += cat(' ', name, '=', param_text(value));
    return text;
  }

  const OpInfo* op;
  Backend backend;
  Request request;
};

class Seed final : public Command {
 public:
  explicit Seed(const Model& model)
      : seed_(*edgy_u64()), subsequence_(model.profile->has_subsequences ? *edgy_u64() : 0) {}

  void apply(Model& model) const override { model.now = {seed_, subsequence_}; }
  void show(std::ostream& out) const override {
    out << "seed " << seed_ << " with subsequence " << subsequence_;
  }

 private:
  void perform(const Model& /*before*/, Machine& machine) const override {
    machine.generator->seed(seed_, subsequence_);
  }

  uint64_t seed_;
  uint64_t subsequence_;
};

class Draw final : public Command {
 public:
  explicit Draw(const Model& model) : call_(model) {}

  void apply(Model& model) const override {
    if (model.has_room_for(call_.request)) model.now.draws.push_back(call_.request);
  }
  void show(std::ostream& out) const override { out << "draw " << call_.text(); }

 private:
  void perform(const Model& before, Machine& machine) const override {
    const auto run = [&] { return draw(*machine.generator, call_.request, call_.backend); };
    if (!before.has_room_for(call_.request)) return assert_refused(*machine.generator, run);
    const std::vector<uint64_t> expected = before.next_output(call_.request);
    const std::vector<uint64_t> found = run().bits();
    const DType dtype = call_.request.dtype;
    for (size_t i = 0; i < expected.size(); ++i) {
      if (expected[i] == found[i] || is_tolerated(expected[i], found[i])) continue;
      RC_FAIL(cat("in the draw of ", call_.text(), ", element ", i, " is ",
                  element_text(dtype, found[i]), ", expected ", element_text(dtype, expected[i])));
    }
  }

  bool is_tolerated(uint64_t expected_bits, uint64_t found_bits) const {
    const OpInfo& op = *call_.op;
    if (call_.backend != Backend::cuda || !op.tolerance) return false;
    const Tolerance bound = op.tolerance(op.complete(call_.request.params));
    const double expected = value_of(op.dtype, expected_bits);
    const double found = value_of(op.dtype, found_bits);
    const double spacing = spacing_at(op.dtype, std::max(std::abs(expected), std::abs(found)));
    return std::abs(expected - found) <= bound.absolute + bound.ulps * spacing;
  }

  AnyCall call_;
};

/// To anywhere. The model seeks too, but only ever a generator that has not drawn.
class Seek final : public Command {
 public:
  explicit Seek(const Model& model) {
    RC_PRE(model.has_offset());
    const uint64_t near = *edgy_size(100'000);
    const int64_t kind = model.profile->seeks_fast ? *between(0, 3) : 0;
    offset_ = kind == 0 ? near : kind == 3 ? UINT64_MAX - near : *edgy_u64();
    offset_ -= offset_ % model.profile->offset_multiple;
  }

  void apply(Model& model) const override {
    model.now.first_offset = offset_;
    model.now.draws.clear();
  }
  void show(std::ostream& out) const override { out << "seek to " << offset_; }

 private:
  void perform(const Model& /*before*/, Machine& machine) const override {
    machine.generator->seek(offset_);
  }

  uint64_t offset_;
};

/// To where an earlier draw started. The model gets there by drawing, which holds `seek` to that.
class SeekBack final : public Command {
 public:
  explicit SeekBack(const Model& /*model*/) : draws_(*between(1, 3)) {}

  void checkPreconditions(const Model& model) const override {
    RC_PRE(model.has_offset() && draws_ <= model.now.draws.size());
  }
  void apply(Model& model) const override {
    model.now.draws.resize(model.now.draws.size() - draws_);
  }
  void show(std::ostream& out) const override { out << "seek back over " << draws_ << " draws"; }

 private:
  void perform(const Model& before, Machine& machine) const override {
    machine.generator->seek(before.offset_after(before.now.draws.size() - draws_));
  }

  size_t draws_;
};

class Save final : public Command {
 public:
  void apply(Model& model) const override { model.snapshots.push_back(model.now); }
  void show(std::ostream& out) const override { out << "save"; }

 private:
  void perform(const Model& /*before*/, Machine& machine) const override {
    machine.snapshots.push_back(machine.generator->save());
  }
};

class Restore final : public Command {
 public:
  explicit Restore(const Model& /*model*/)
      : age_(*between(0, 2)), is_into_new_(*between(0, 1) == 1) {}

  void checkPreconditions(const Model& model) const override {
    RC_PRE(age_ < model.snapshots.size());
  }
  void apply(Model& model) const override { model.now = model.snapshots.rbegin()[age_]; }
  void show(std::ostream& out) const override {
    out << "restore the last snapshot" << (age_ == 0 ? "" : cat(" but ", age_))
        << (is_into_new_ ? " into a new generator" : "");
  }

 private:
  void perform(const Model& before, Machine& machine) const override {
    if (is_into_new_) machine.generator = new_generator(*before.profile);
    machine.generator->restore(machine.snapshots.rbegin()[age_]);
  }

  size_t age_;
  bool is_into_new_;
};

/// A call that would be valid but for one mistake.
class RefusedDraw final : public Command {
 public:
  explicit RefusedDraw(const Model& model) : call_(model), room_(call_.request.n) {
    const Params out_of_range = {
        {"p", 1.5}, {"std", -1.0}, {"rate", -1.0}, {"high", int64_t{INT64_MIN}}};
    const int64_t mistake = *between(0, 4);
    if (mistake == 0) {
      ++room_;
    } else if (mistake == 1 || call_.op->defaults.empty()) {
      call_.request.params["unknown"] = 1.0;
    } else {
      const std::string& name = any_of(call_.op->defaults).first;
      const bool as_number = mistake > 2 && out_of_range.contains(name);
      call_.request.params[name] = as_number ? out_of_range.at(name) : Param("wrong");
    }
  }

  void show(std::ostream& out) const override {
    out << "fail to draw " << call_.text() << " into " << room_ << " elements";
  }

 private:
  void perform(const Model& /*before*/, Machine& machine) const override {
    constexpr uint64_t kUnwritten = 0x5A;
    const Buffer out(call_.backend, call_.request.dtype, room_, kUnwritten);
    const Buffer input(call_.backend,
                       call_.op->name == "dropout" ? call_.request.dtype : DType::f32, room_);
    Operands operands{.out = out.tensor()};
    if (call_.op->takes_input()) operands.input = input.tensor();
    assert_refused(*machine.generator, [&] {
      machine.generator->draw(call_.request, operands, {.backend = call_.backend});
    });
    RC_ASSERT(std::ranges::count(out.bits(), kUnwritten) == room_);
  }

  AnyCall call_;
  int64_t room_;
};

/// A seed, seek or restore that the profile must refuse.
class RefusedMove final : public Command {
 public:
  explicit RefusedMove(const Model& model) {
    const Profile& profile = *model.profile;
    // Another state than the present one, so that half a restore would show.
    const auto other = new_generator(profile);
    other->seed(77);
    const Bytes state = other->save();
    const auto restore = [&](size_t size) {
      return [state, size](ProfileGenerator& generator) {
        Bytes resized = state;
        resized.resize(size);
        generator.restore(resized);
      };
    };
    std::vector<Move> moves = {{"restore a state that is cut short", restore(state.size() - 1)},
                               {"restore a state that is too long", restore(state.size() + 1)}};
    if (!profile.has_subsequences) {
      moves.push_back({"seed with a subsequence", [](auto& generator) { generator.seed(77, 1); }});
    }
    if (profile.offset_multiple != 1) {
      moves.push_back({"seek to 1", [](auto& generator) { generator.seek(1); }});
    }
    if (!profile.seeks_fast) {
      moves.push_back({"seek to 2^62", [](auto& generator) { generator.seek(1ULL << 62); }});
    }
    move_ = any_of(moves);
  }

  void show(std::ostream& out) const override { out << "fail to " << move_.text; }

 private:
  struct Move {
    const char* text;
    std::function<void(ProfileGenerator&)> make;
  };

  void perform(const Model& /*before*/, Machine& machine) const override {
    assert_refused(*machine.generator, [&] { move_.make(*machine.generator); });
  }

  Move move_;
};

/// A command is as likely as it is often listed. Hidden state takes a few draws to build and show.
auto any_command() {
  return rc::state::gen::execOneOfWithArgs<Draw, Draw, Draw, Draw, Draw, Draw, Draw, Draw, Seed,
                                           Seek, SeekBack, Save, Save, Restore, Restore, Restore,
                                           Restore, RefusedDraw, RefusedMove>();
}

void expect_to_follow_the_model(const std::string& profile_name, bool uses_gpu) {
  constexpr int kMostCommands = 30;
  const Model start{&find_profile(profile_name), uses_gpu};
  for_all(150, [&] {
    const auto commands =
        *rc::gen::resize(kMostCommands - 1, rc::state::gen::commands(start, any_command()));
    Machine machine{new_generator(*start.profile)};
    rc::state::runAll(commands, start, machine);
  });
}

std::vector<std::string> profile_names() {
  std::vector<std::string> names(profiles().size());
  std::ranges::transform(profiles(), names.begin(), &Profile::name);
  return names;
}

class ProfileStateMachine : public ::testing::TestWithParam<std::string> {};

TEST_P(ProfileStateMachine, FollowsItsModel) { expect_to_follow_the_model(GetParam(), false); }

TEST_P(ProfileStateMachine, FollowsItsModelWithGpuDraws) {
  RNGCHECK_NEEDS_GPU();
  // While this lives, the driver keeps the pages that the small buffers come from.
  const Buffer resident(Backend::cuda, DType::u8, 1);
  expect_to_follow_the_model(GetParam(), true);
}

INSTANTIATE_TEST_SUITE_P(Every, ProfileStateMachine, ::testing::ValuesIn(profile_names()),
                         [](const auto& profile) {
                           return join(split(join(split(profile.param, '-'), "_"), '.'), "_");
                         });

}  // namespace
}  // namespace rngcheck::testing
