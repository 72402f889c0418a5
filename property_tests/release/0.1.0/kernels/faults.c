/* One generator of words with a fault for each experiment and promise, named after the fault.
 * Compiled with -DFIXED, every one of them is sound. */
#include <unistd.h>

#include "calls.h"

#define FAULTS(EACH)                                                                        \
  EACH(counts_calls, RNGCHECK_ANY_ALIGNMENT | RNGCHECK_ANY_STRIDES | RNGCHECK_SUBSEQUENCES) \
  EACH(reads_process_id, 0)                                                                 \
  EACH(reserves_half, 0)                                                                    \
  EACH(repeats_every_other_call, 0)                                                         \
  EACH(repeats_within_a_call, 0)                                                            \
  EACH(ignores_offset, 0)                                                                   \
  EACH(ignores_seed, 0)                                                                     \
  EACH(ignores_subsequence, RNGCHECK_SUBSEQUENCES)                                          \
  EACH(narrows_seed, 0)                                                                     \
  EACH(adds_index_to_seed, 0)                                                               \
  EACH(adds_offset_to_seed, 0)                                                              \
  EACH(sticks_at_seed_zero, 0)                                                              \
  EACH(narrows_offset, 0)                                                                   \
  EACH(saturates_offset, 0)                                                                 \
  EACH(clears_top_bit, 0)                                                                   \
  EACH(clears_low_bit, 0)                                                                   \
  EACH(reads_address, RNGCHECK_ANY_ALIGNMENT)                                               \
  EACH(reads_strides, RNGCHECK_ANY_STRIDES)                                                 \
  EACH(reads_workers, RNGCHECK_ANY_LAUNCH)                                                  \
  EACH(reads_size, 0)                                                                       \
  EACH(fails_when_empty, RNGCHECK_EMPTY)                                                    \
  EACH(always_fails, 0)                                                                     \
  EACH(skips_last_element, 0)                                                               \
  EACH(sleeps, 0)

#define ENUMERATOR(fault, promised) fault,
enum Fault { FAULTS(ENUMERATOR) no_fault };
static const enum Fault faults[] = {FAULTS(ENUMERATOR)};

static enum Fault fault_of(const rngcheck_call* call) {
#ifdef FIXED
  (void)call;
  return no_fault;
#else
  return *(const enum Fault*)call->user;
#endif
}

static uint32_t faulty_word(const rngcheck_call* call, enum Fault fault, uint64_t i) {
  static uint32_t words_given;
  const uint64_t seed = call->position.seed;
  const uint64_t offset = call->position.offset;
  const uint32_t word = call_word(call, i);
  switch (fault) {
    case counts_calls:
      return word + words_given++;
    case reads_process_id:
      return word + getpid();
    case repeats_every_other_call:
      return stream_word(seed, 0, offset % (2 * whole_blocks(call->n)) + i);
    case repeats_within_a_call:
      return call_word(call, i % 256);
    case ignores_offset:
      return stream_word(seed, 0, i);
    case ignores_seed:
      return stream_word(0, 0, offset + i);
    case ignores_subsequence:
      return stream_word(seed, 0, offset + i);
    case narrows_seed:
      return stream_word((uint32_t)seed, 0, offset + i);
    case adds_index_to_seed:
      return stream_word(seed + i, 0, offset);
    case adds_offset_to_seed:
      return stream_word(seed + offset, 0, i);
    case sticks_at_seed_zero:
      return seed == 0 ? 0 : word;
    case narrows_offset:
      return stream_word(seed, 0, (uint32_t)(offset + i));
    case saturates_offset:
      return stream_word(seed, 0, offset < INT32_MAX ? offset + i : INT32_MAX + i % 256);
    case clears_top_bit:
      return word & INT32_MAX;
    case clears_low_bit:
      return word & ~1U;
    case reads_address:
      return word + (uintptr_t)call->outputs->data % 256;
    case reads_strides:
      return word + call->outputs->strides[0];
    case reads_workers:
      return word + call->workers;
    case reads_size:
      return word + call->n;
    default:
      return word;
  }
}

static int fill(const rngcheck_call* call) {
  const enum Fault fault = fault_of(call);
  if (fault == always_fails || (fault == fails_when_empty && call->n == 0)) return 1;
  if (fault == sleeps) sleep(3);
  for (int64_t i = 0; i < call->n - (fault == skips_last_element); ++i)
    *(uint32_t*)element(call->outputs, i) = faulty_word(call, fault, i);
  return 0;
}

static uint64_t reserve(const rngcheck_call* call) {
  return whole_blocks(fault_of(call) == reserves_half ? (call->n + 1) / 2 : call->n);
}

static const rngcheck_operand words = {.name = "words", .dtype = RNGCHECK_U32, .expect = "bits"};

#define SUBJECT(fault, promised)                    \
  {.name = #fault,                                  \
   .outputs = &words,                               \
   .output_count = 1,                               \
   .fill = fill,                                    \
   .reserve = reserve,                              \
   .promises = (promised),                          \
   .split_multiple = (fault) == reads_size ? 4 : 0, \
   .user = &faults[fault]},

static const rngcheck_subject subjects[] = {FAULTS(SUBJECT)};

RNGCHECK_EXPORT(subjects)
