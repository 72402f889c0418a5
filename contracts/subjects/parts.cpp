#include "contracts/subjects/parts.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "contracts/calling/guarded_buffer.hpp"
#include "impl/profiles/op_definition.hpp"

namespace rngcheck::contracts {

void stream_part(ProfileGenerator& generator, const Request& request, Part wanted,
                 const Execution& execution,
                 const std::function<void(std::span<const std::byte>)>& sink) {
  constexpr int64_t kChunk = int64_t{1} << 20;
  const Backend backend = execution.backend.value();
  const int64_t end = wanted.first + wanted.count;
  const int64_t aligned_first = wanted.first / kPartMultiple * kPartMultiple;
  const int64_t aligned_end =
      std::min(request.n, (end + kPartMultiple - 1) / kPartMultiple * kPartMultiple);

  const OpInfo& op = generator.profile().op(request.op, request.dtype);
  detail::require_no_data(op);
  const Operand chunk{"out", request.dtype, {std::min(kChunk, aligned_end - aligned_first)}};
  GuardedBuffer out(chunk, {}, backend, execution.stream);
  std::optional<GuardedBuffer> input;
  if (op.takes_input()) {
    Array ones(chunk);
    const uint64_t one = bits_of(request.dtype, 1);
    for (int64_t i = 0; i < chunk.shape[0]; ++i) ones.set_bits(i, one);
    input.emplace(chunk, Placement{}, backend, execution.stream).write(ones);
  }

  const auto call = generator.begin(request, backend);
  const int width = size_of(request.dtype);
  for (int64_t first = aligned_first; first < end; first += kChunk) {
    const int64_t count = std::min(kChunk, aligned_end - first);
    const auto head = [&](const GuardedBuffer& buffer) {
      return Tensor::flat(buffer.tensor().data, request.dtype, count, buffer.tensor().device);
    };
    Operands operands{.out = head(out)};
    if (input) operands.input = head(*input);
    call->write(first, operands, execution);
    const int64_t from = std::max(first, wanted.first) - first;
    const int64_t to = std::min(first + count, end) - first;
    sink(std::span(out.read().bytes).subspan(from * width, (to - from) * width));
  }
  call->finish();
}

}  // namespace rngcheck::contracts
