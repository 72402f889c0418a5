// Subjects run in a worker process, so that a crash, a hang or a CUDA fault costs one verdict.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "contracts/calling/heartbeat.hpp"
#include "contracts/run/messages.hpp"
#include "contracts/support/process.hpp"

namespace rngcheck::contracts {

/// The argument that makes the `rngcheck` binary call `serve` with the number after it.
inline constexpr const char* kWorkerArgument = "--worker";

/// A worker's whole life. It answers queries until its supervisor goes away.
[[noreturn]] void serve(int heartbeat_segment);

/// The worker crashed or hung, or lost its CUDA context.
class WorkerLost : public SubjectFault {
 public:
  WorkerLost(const std::string& what, const Heartbeat& heartbeat, bool was_hung)
      : SubjectFault(what),
        trial(Heartbeat::read(heartbeat.trial)),
        call(Heartbeat::read(heartbeat.call)),
        hung(was_hung) {}

  std::optional<Trial> trial;
  std::optional<Trial> call;
  bool hung;
};

/// The supervisor's end. The process starts at the first query, and anew after it is lost.
class Worker {
 public:
  /// `program` is the `rngcheck` binary. A worker's own worker stays in its process group.
  /// `while_waiting` is called many times a second until a reply comes, and may throw.
  explicit Worker(std::string program, bool own_group, std::function<void()> while_waiting = {})
      : program_(std::move(program)),
        own_group_(own_group),
        while_waiting_(std::move(while_waiting)) {}

  /// Throws WorkerLost, or what the worker caught.
  Reply ask(const Query& query);
  void stop() { child_.reset(); }

 private:
  void start();
  void wait_for_reply(const Query& query);
  [[noreturn]] void lose(std::string what, bool hung = false);
  [[noreturn]] void lose_to_exit();

  std::string program_;
  bool own_group_;
  std::function<void()> while_waiting_;
  Descriptor socket_;
  std::shared_ptr<Heartbeat> heartbeat_;
  std::unique_ptr<Child> child_;
};

std::string this_program();

/// The heartbeat in a segment of System V shared memory.
std::shared_ptr<Heartbeat> attach_segment(int segment);

}  // namespace rngcheck::contracts
