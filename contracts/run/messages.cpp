#include "contracts/run/messages.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace nlohmann {

template <class Value>
struct adl_serializer<std::optional<Value>> {
  static void to_json(json& to, const std::optional<Value>& from) {
    to = from ? json(*from) : json();
  }
  static void from_json(const json& from, std::optional<Value>& to) {
    if (!from.is_null()) to = from.get<Value>();
  }
};

template <>
struct adl_serializer<rngcheck::contracts::Bytes> {
  static void to_json(json& to, const rngcheck::contracts::Bytes& from) {
    const auto* const first = reinterpret_cast<const uint8_t*>(from.data());
    to = json::binary(std::vector<uint8_t>(first, first + from.size()));
  }
  static void from_json(const json& from, rngcheck::contracts::Bytes& to) {
    const auto bytes = std::as_bytes(std::span(from.get_binary()));
    to.assign(bytes.begin(), bytes.end());
  }
};

}  // namespace nlohmann

namespace rngcheck {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuGeometry, sm_count, threads_per_sm)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Flaw, contract, why)

namespace contracts {
namespace trace {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Place, role, line, detail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timeline, title, seconds, words, streams, draws, rows)

}  // namespace trace

using nlohmann::json;

// Whatever has a text form travels as that.
void to_json(json& to, const Trial& from) { to = to_text(from); }
void from_json(const json& from, Trial& to) {
  to = parse_trial(split(from.get<std::string>(), ' '));
}
void to_json(json& to, const GoldenCase& from) { to = to_text(from); }
void from_json(const json& from, GoldenCase& to) {
  to = parse_case(split(from.get<std::string>(), ' '));
}
void to_json(json& to, const Setting& from) { to = Trial{.shape = {0}, .setting = from}; }
void from_json(const json& from, Setting& to) { to = from.get<Trial>().setting; }

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Spelling, prefix, between_words, suffix, before_value,
                                   exceptions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoadSpec, file, compiler_flags, library, expect, like, setting,
                                   device, spelling, launch_as)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, subject, contract, backend)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobOptions, effort, seed, alpha, seconds, most_seconds, is_known,
                                   is_named, threads, most_elements, may_use_gpu, may_leave_reading,
                                   geometry, only, spelling)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Query, kind, spec, store, timeout, job, options, saved_state)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Axis, choices, multiple, least, most)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shapes, axes, any_rank)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SubjectSummary, name, remark, shapes, flaws, jobs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inventory, subjects, gpu, is_gpu_exclusive, samples_on_gpu)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Picture, title, x_label, x, observed, expected)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, seen, cause, index, picture, is_fault, code, counts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Coverage, trials, smallest, largest, values, not_covered, notes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reading, trial, digest)
// A report that an earlier release pickled lacks the last members.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Result, job, verdict, reason, needs_gpu, coverage,
                                                failure, trial, token, seconds, remark,
                                                is_undecided, remedy, withholds_ok,
                                                seconds_in_subject, reading, places, fix, timelines)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Operand, name, dtype, shape)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Array, operand, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, outputs, offset_after)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recording, cases, obsolete)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, status, message, inventory, result, outcome, recording)

namespace {

// CBOR carries bytes as they are, and text that is not valid UTF-8.
Bytes pack(const json& value) {
  const std::vector<uint8_t> packed = json::to_cbor(value);
  const auto bytes = std::as_bytes(std::span(packed));
  return {bytes.begin(), bytes.end()};
}

json unpack(const Bytes& bytes) {
  const auto* const first = reinterpret_cast<const uint8_t*>(bytes.data());
  return json::from_cbor(first, first + bytes.size());
}

bool send_all(int socket, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (count <= 0) return false;
    bytes = bytes.subspan(count);
  }
  return true;
}

bool receive_all(int socket, std::span<std::byte> bytes, const std::function<void()>& wait) {
  while (!bytes.empty()) {
    if (wait) wait();
    const ssize_t count = TEMP_FAILURE_RETRY(recv(socket, bytes.data(), bytes.size(), 0));
    if (count <= 0) return false;
    bytes = bytes.subspan(count);
  }
  return true;
}

}  // namespace

Bytes encode(const Query& query) { return pack(query); }
Bytes encode(const Reply& reply) { return pack(reply); }
Bytes encode(const Result& result) { return pack(result); }
Result decode_result(const Bytes& bytes) { return unpack(bytes).get<Result>(); }
Query decode_query(const Bytes& bytes) { return unpack(bytes).get<Query>(); }
Reply decode_reply(const Bytes& bytes) { return unpack(bytes).get<Reply>(); }

bool send_message(int socket, const Bytes& message) {
  const uint64_t size = message.size();
  return send_all(socket, std::as_bytes(std::span(&size, 1))) && send_all(socket, message);
}

std::optional<Bytes> receive_message(int socket, const std::function<void()>& wait) {
  uint64_t size = 0;
  if (!receive_all(socket, std::as_writable_bytes(std::span(&size, 1)), wait)) return std::nullopt;
  Bytes message(size);
  if (!receive_all(socket, message, wait)) return std::nullopt;
  return message;
}

}  // namespace contracts
}  // namespace rngcheck
