// The worker's end.
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>

#include "contracts/calling/rig.hpp"
#include "contracts/checks/registry.hpp"
#include "contracts/run/summary.hpp"
#include "contracts/run/worker.hpp"
#include "rngcheck/cuda.hpp"

namespace rngcheck::contracts {
namespace {

constexpr int kSocket = 3;

class Server {
 public:
  Reply answer(const Query& query) {
    if (subjects_.empty()) {
      const InSubject loading(nullptr, 10);
      subjects_ = load_subjects(query.spec);
    }
    if (query.kind == Query::Kind::describe) return describe();
    const Target target{find_subject(query.job.subject), query.job.backend};
    if (query.kind == Query::Kind::evaluate) {
      return {.outcome = evaluate(target, query.options.only.value(), query.saved_state)};
    }
    if (!store_ && !query.store.empty()) store_.emplace(query.store);
    if (query.kind == Query::Kind::record) {
      if (const auto why = why_unavailable(target.subject.info.backends.front()))
        throw Unavailable(*why);
      return {.recording = record(target.subject, store_.value_or(GoldenStore()))};
    }
    const auto elsewhere = [&](Target there, const Trial& trial,
                               const std::optional<Bytes>& saved) {
      // The peer has a watch of its own.
      const InSubject waiting(&trial, INFINITY);
      Query asked{.kind = Query::Kind::evaluate, .spec = query.spec, .timeout = query.timeout};
      asked.job = {there.subject.info.name, "", there.backend};
      asked.options.only = trial;
      asked.saved_state = saved;
      return peer_.ask(asked).outcome;
    };
    return {.result = run_job(find_contract(query.job.contract), target, query.options,
                              store_ ? &*store_ : nullptr, elsewhere)};
  }

 private:
  const Subject& find_subject(const std::string& name) const {
    std::vector<std::string> names;
    for (const auto& subject : subjects_) {
      if (name == names.emplace_back(subject->info.name)) return *subject;
    }
    refuse_unknown("subject", name, names);
  }

  Reply describe() const {
    Reply reply;
    bool wants_gpu = false;
    for (const auto& subject : subjects_) {
      const SubjectInfo& info = subject->info;
      reply.subjects.push_back(summarize(*subject));
      wants_gpu |= std::ranges::count(info.backends, Backend::cuda) > 0;
    }
    if (wants_gpu && cuda::device_count() > 0) reply.gpu = cuda::device_name(0);
    return reply;
  }

  Subjects subjects_;
  std::optional<GoldenStore> store_;
  Worker peer_{this_program(), false};
};

Reply answer_or_error(Server& server, const Query& query) {
  using Status = Reply::Status;
  try {
    return server.answer(query);
  } catch (const InvalidArgument& error) {
    return {Status::refused, error.what()};
  } catch (const NotCovered& error) {
    return {Status::not_covered, error.what()};
  } catch (const Unavailable& error) {
    return {Status::unavailable, error.what()};
  } catch (const SubjectFault& error) {
    return {Status::subject_fault, error.what()};
  } catch (const DeviceError& error) {
    // Before any call of the subject, the GPU itself is at fault: full, say, or in exclusive use.
    return {has_called_gpu() ? Status::broken : Status::unavailable, error.what()};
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
