/* What the kernels of the long form share. */
#ifndef KERNELS_CALLS_H
#define KERNELS_CALLS_H

#include <rngcheck/subject.h>

#include "stream.h"

static inline uint32_t call_word(const rngcheck_call* call, int64_t i) {
  const rngcheck_position at = call->position;
  return stream_word(at.seed, at.subsequence, at.offset + i);
}

static inline uint64_t reserve_word_each(const rngcheck_call* call) {
  return whole_blocks(call->n);
}

/* Element `i` in row-major order. */
static inline void* element(const rngcheck_tensor* tensor, int64_t i) {
  int64_t place = 0;
  for (int axis = tensor->ndim - 1; axis > 0; --axis) {
    place += i % tensor->shape[axis] * tensor->strides[axis];
    i /= tensor->shape[axis];
  }
  place += i * tensor->strides[0];
  return (char*)tensor->data + tensor->byte_offset + place * (tensor->dtype.bits / 8);
}

static inline float* real(const rngcheck_tensor* tensor, int64_t i) {
  return (float*)element(tensor, i);
}

#endif
