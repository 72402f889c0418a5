// What a supervisor and its worker say to each other.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include "contracts/golden/standard_cases.hpp"
#include "contracts/run/runner.hpp"
#include "contracts/run/summary.hpp"
#include "contracts/subjects/loading.hpp"

namespace rngcheck::contracts {

struct Query {
  enum class Kind { describe, check, evaluate, record };

  Kind kind = Kind::describe;
  LoadSpec spec;
  /// The golden store's folder; empty for none.
  std::string store;
  /// Seconds that a call of the subject may take.
  double timeout = 0;
  Job job;
  /// `evaluate` takes its trial from `only`.
  JobOptions options;
  std::optional<Bytes> saved_state;
};

struct Reply {
  /// After `broken` the worker is of no more use; `bug` is a fault of ours.
  enum class Status {
    done,
    refused,
    declined,
    not_covered,
    unavailable,
    subject_fault,
    broken,
    bug
  };

  Status status = Status::done;
  std::string message;
  Inventory inventory;
  Result result;
  Outcome outcome;
  Recording recording;
};

Bytes encode(const Query& query);
Bytes encode(const Reply& reply);
Bytes encode(const Result& result);
Result decode_result(const Bytes& bytes);
Query decode_query(const Bytes& bytes);
Reply decode_reply(const Bytes& bytes);

/// False if the other end is gone.
bool send_message(int socket, const Bytes& message);
/// Nothing if the other end is gone. `wait` is called before each read, and may block or throw.
std::optional<Bytes> receive_message(int socket, const std::function<void()>& wait = {});

}  // namespace rngcheck::contracts
