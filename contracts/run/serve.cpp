// The worker's end.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdio>
#include <exception>
#include <map>
#include <memory>
#include <new>
#include <optional>
#include <utility>

#include "contracts/calling/rig.hpp"
#include "contracts/run/in_process.hpp"
#include "contracts/run/worker.hpp"
#include "contracts/support/memory.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts {
namespace {

constexpr int kSocket = 3;

Subjects load_watched(const LoadSpec& spec) {
  const InSubject loading(nullptr, 10);
  return load_subjects(spec);
}

class Server {
 public:
  Reply answer(const Query& query) {
    // A large store takes a while to read, which is not the subjects' time.
    if (!here_) here_.emplace(load_watched(query.spec), query.store);
    if (query.kind == Query::Kind::describe) return {.inventory = here_->inventory()};
    if (query.kind == Query::Kind::record) return {.recording = here_->record(query.job.subject)};
    if (query.kind == Query::Kind::evaluate) {
      const Target target{here_->subject(query.job.subject), query.job.backend};
      return {.outcome = evaluate(target, query.options.only.value(), query.saved_state)};
    }
    std::map<std::pair<int, int>, Worker> other_gpus;
    const auto elsewhere = [&](Target there, const Trial& trial,
                               const std::optional<Bytes>& saved) {
      there.keep_time();
      // The peer has a watch of its own.
      const InSubject waiting(&trial, INFINITY);
      Query asked{.kind = Query::Kind::evaluate, .spec = query.spec, .timeout = query.timeout};
      asked.job = {there.subject.info.name, "", there.backend};
      asked.options = {.only = trial, .spelling = query.options.spelling};
      asked.saved_state = saved;
      if (trial.experiment.kind != Experiment::Kind::other_gpu) return peer_.ask(asked).outcome;
      // A kernel may ask for the SM count only once, so each GPU takes a process of its own.
      const GpuGeometry gpu = asked.spec.launch_as.emplace(trial.setting.geometry.value());
      const auto peer =
          other_gpus.try_emplace({gpu.sm_count, gpu.threads_per_sm}, this_program(), false).first;
      return peer->second.ask(asked).outcome;
    };
    // This process holds such a GPU, so no peer could.
    const bool is_alone =
        query.job.backend == Backend::cuda && cuda::device_count() > 0 && cuda::is_exclusive(0);
    return {.result = here_->run(query.job, query.options, is_alone ? Elsewhere() : elsewhere)};
  }

 private:
  std::optional<InProcess> here_;
  Worker peer_{this_program(), false};
};

Reply answer_or_error(Server& server, const Query& query) {
  using Status = Reply::Status;
  try {
    return server.answer(query);
  } catch (const InvalidArgument& error) {
    return {Status::refused, error.what()};
  } catch (const Declined& error) {
    return {Status::declined, error.what()};
  } catch (const NotCovered& error) {
    return {Status::not_covered, error.what()};
  } catch (const Unavailable& error) {
    return {Status::unavailable, error.what()};
  } catch (const SubjectFault& error) {
    return {Status::subject_fault, error.what()};
  } catch (const DeviceError& error) {
    // Before any call of the subject, the GPU itself is at fault: full, say, or in exclusive use.
    return {has_called_gpu() ? Status::broken : Status::unavailable, error.what()};
  } catch (const std::bad_alloc&) {
    return {Status::refused, out_of_memory()};
  } catch (const std::exception& error) {
    return {Status::bug, cat(query.job.subject, ' ', query.job.contract, ": ", error.what())};
  }
}

}  // namespace

void serve(int heartbeat_segment) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_files{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_files);
  setvbuf(stdout, nullptr, _IOLBF, 0);  // What a kernel prints before it crashes should arrive.
  checked(fcntl(kSocket, F_SETFD, FD_CLOEXEC), "a worker is started by rngcheck itself");
  const std::shared_ptr<Heartbeat> heartbeat = attach_segment(heartbeat_segment);
  attach_heartbeat(heartbeat.get());
  Server server;
  while (const auto message = receive_message(kSocket)) {
    if (!send_message(kSocket, encode(answer_or_error(server, decode_query(*message))))) break;
  }
  _exit(0);  // A kernel's static destructors might hang.
}

}  // namespace rngcheck::contracts
