// State that is hidden, shared between threads, or not saved.
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <thread>

#include "counter_kernels.hpp"
#include "stateful_kernels.hpp"

using namespace zoo;

namespace {

// A count of calls, added "for more randomness".
int counts_its_calls(Call call) {
  static std::atomic<uint64_t> calls = 0;
  rngcheck_call salted = *call;
  salted.position.subsequence = calls++;
  return by_blocks(&salted);
}

// The spare normal is kept outside the state, so a call of odd size leaves it to the next.
int spare_outside_the_state(Call call) {
  thread_local Spare spare;
  return fill_normals(static_cast<NormalState*>(call->state)->engine, spare, call);
}

// The process id stands in for the rank of a data-parallel worker.
Block with_process_id(Call call, uint64_t index) {
  static const pid_t rank = getpid();
  return thread_block(call, rank, index);
}

// One engine for all callers, which let other work run between chunks.
int shares_one_engine(Call call) {
  static Pcg engine(0, 0);
  engine = pcg_at(call, 0);
  for (int64_t i = 0; i < call->n; ++i) {
    if (i % kChunk == 0) std::this_thread::yield();
    output<float>(call)[i] = unit(engine());
  }
  return 0;
}

constexpr rngcheck_subject kSubjects[] = {
    subject("static-call-counter", kUniform, counts_its_calls, one_per<4>),
    stateful("spare-normal-leaks", kNormal, spare_outside_the_state, kState<make_normal_state>),
    subject("process-id-in-the-stream", kUniform, by_blocks<with_process_id>, one_per<4>),
    subject("callers-race-for-an-engine", kUniform, shares_one_engine, one_per<1>),
    // The engine is saved, and the spare normal is not.
    stateful("spare-normal-not-saved", kNormal, cached_normal,
             kState<make_normal_state, NormalState, sizeof(Xoshiro)>),
};

}  // namespace

RNGCHECK_EXPORT(kSubjects)
