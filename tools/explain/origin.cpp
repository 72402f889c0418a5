#include "tools/explain/origin.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include "impl/profiles/standard_ops.hpp"

namespace rngcheck::explain {

Placing placing_of(const Profile& profile) {
  if (profile.offset_multiple != 0) return Placing::by_offset;
  const OpInfo* bits = words_op(profile);
  const bool is_one_stream = bits != nullptr && bits->invariances.split_multiple == 1;
  return is_one_stream ? Placing::by_words : Placing::first_call_only;
}

void Origin::set(const std::string& name, const Param& value) {
  request.params[name] = value;
  if (op().defaults.at(name) == value) request.params.erase(name);
}

const OpInfo* words_op(const Profile& profile) {
  const auto found = std::ranges::find(profile.ops, &detail::bits_op(), &OpInfo::definition);
  return found == profile.ops.end() ? nullptr : &*found;
}

Request words_request(const Profile& profile, int64_t count) {
  const OpInfo& op = *words_op(profile);
  return {op.name, op.dtype, count};
}

std::unique_ptr<ProfileGenerator> generator_at(const Origin& origin) {
  auto generator = origin.profile->make_generator({origin.geometry});
  generator->seed(origin.seed);
  if (origin.offset == 0) return generator;
  if (placing_of(*origin.profile) == Placing::by_offset) {
    generator->seek(origin.offset);
  } else {
    const auto words = static_cast<int64_t>(origin.offset);
    HostCall(*generator, words_request(*origin.profile, words)).finish();
  }
  return generator;
}

HostCall::HostCall(ProfileGenerator& generator, const Request& request) {
  const OpInfo& op = generator.profile().op(request.op, request.dtype);
  const bool is_tuned = std::ranges::count(op.backends, Backend::cpu) > 0;
  const Backend backend = is_tuned ? Backend::cpu : Backend::reference;
  execution_ = {.backend = backend, .workers = 1};
  takes_input_ = op.takes_input();
  call_ = generator.begin(request, backend);
  out_.operand.dtype = request.dtype;
}

const Array& HostCall::part(int64_t first, int64_t count) {
  out_.bytes.resize(count * size_of(out_.dtype()));
  Operands operands{.out = Tensor::flat(out_.bytes.data(), out_.dtype(), count)};
  if (takes_input_) {
    const uint64_t one = bits_of(out_.dtype(), 1);
    for (int64_t i = 0; i < count; ++i) out_.set_bits(i, one);
    operands.input = operands.out;
  }
  call_->write(first, operands, execution_);
  return out_;
}

Array head_of(const Origin& origin, int64_t count) {
  const auto generator = generator_at(origin);
  return HostCall(*generator, origin.request).part(0, count);
}

}  // namespace rngcheck::explain
