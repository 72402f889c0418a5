#include "contracts/run/worker.hpp"

#include <sys/shm.h>
#include <sys/socket.h>
#include <unistd.h>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "contracts/support/stopwatch.hpp"

namespace rngcheck::contracts {
namespace {

/// Between calls of the subject, our own work may take this long on a busy machine.
constexpr double kOwnWorkSeconds = 60;
constexpr size_t kOutputKept = 600;

}  // namespace

std::string this_program() { return std::filesystem::read_symlink("/proc/self/exe").string(); }

std::shared_ptr<Heartbeat> attach_segment(int segment) {
  void* const memory = shmat(segment, nullptr, 0);
  checked(reinterpret_cast<intptr_t>(memory) == -1 ? -1 : 0, "shmat");
  return {static_cast<Heartbeat*>(memory), shmdt};
}

void Worker::start() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  socket_ = Descriptor(ends[0]);
  const Descriptor their_end(ends[1]);
  // Not a mapped file, which a full disk or a limit on file size would refuse. Linux keeps a
  // removed segment, and lets others attach it, for as long as anyone has it attached.
  const int segment = checked(shmget(IPC_PRIVATE, sizeof(Heartbeat), 0600), "shmget");
  heartbeat_ = attach_segment(segment);
  shmctl(segment, IPC_RMID, nullptr);
  // Several workers share the cores, so idle OpenMP threads must not spin. Huge pages spare the
  // statistics most of their page faults and TLB misses.
  const std::vector<std::string> environment = {"OMP_WAIT_POLICY=passive",
                                                "GLIBC_TUNABLES=glibc.malloc.hugetlb=1"};
  // A binary for another architecture cannot start itself.
  const char* const emulator = std::getenv("RNGCHECK_EMULATOR");
  std::vector<std::string> command = {program_, kWorkerArgument, cat(segment)};
  if (emulator != nullptr && *emulator != '\0') command.insert(command.begin(), emulator);
  child_ = std::make_unique<Child>(
      command, Child::Options{environment, {their_end.get()}, own_group_, kOutputKept});
}

void Worker::lose(std::string what, bool hung) {
  std::string printed = child_->output();
  printed.erase(printed.find_last_not_of("\n ") + 1);
  if (!printed.empty()) what += cat("; it last printed: ", printed);
  stop();
  throw WorkerLost(what, *heartbeat_, hung);
}

void Worker::lose_to_exit() {
  const Stopwatch watch;
  std::optional<std::string> ending;
  while (!(ending = child_->ending()) && watch.seconds() < kOwnWorkSeconds) child_->wait_for(-1);
  lose(cat("its process ended with ", ending.value_or("a closed connection"),
           heartbeat_->calls_in_flight > 0 ? "" : " between calls"));
}

void Worker::wait_for_reply(const Query& query) {
  uint64_t beats = heartbeat_->beats;
  Stopwatch since_beat;
  while (!child_->wait_for(socket_.get())) {
    if (while_waiting_) while_waiting_();
    // A process that it forked may hold the socket open.
    if (child_->ending()) lose_to_exit();
    if (const uint64_t now = heartbeat_->beats; now != beats) {
      beats = now;
      since_beat = {};
    }
    const double allowed =
        query.timeout +
        (heartbeat_->calls_in_flight > 0 ? heartbeat_->extra_seconds.load() : kOwnWorkSeconds);
    if (since_beat.seconds() > allowed && heartbeat_->beats == beats) {
      lose(cat("it hung: no return in ", rounded(query.timeout), " s (",
               query.options.spelling.of("timeout"), ')'),
           true);
    }
  }
}

Reply Worker::ask(const Query& query) {
  if (!child_) start();
  std::optional<Bytes> answer;
  if (send_message(socket_.get(), encode(query))) {
    answer = receive_message(socket_.get(), [&] { wait_for_reply(query); });
  }
  if (!answer) lose_to_exit();
  Reply reply = decode_reply(*answer);
  switch (reply.status) {
    case Reply::Status::done:
      return reply;
    case Reply::Status::refused:
      throw InvalidArgument(reply.message);
    case Reply::Status::declined:
      throw Declined(reply.message);
    case Reply::Status::not_covered:
      throw NotCovered(reply.message);
    case Reply::Status::unavailable:
      throw Unavailable(reply.message);
    case Reply::Status::subject_fault:
      throw SubjectFault(reply.message);
    case Reply::Status::broken:
      lose(cat("a CUDA fault: ", reply.message));
    default:
      throw std::runtime_error(reply.message);
  }
}

}  // namespace rngcheck::contracts
