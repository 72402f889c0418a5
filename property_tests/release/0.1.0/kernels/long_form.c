/* Subjects that between them use every member of the long form. Each of those named `*_wrongly`
 * has one fault, in the member that it is named after. */
#include <stdlib.h>
#include <string.h>

#include "calls.h"

static const int wrongly = 1;

/* uniform: the promises, and a twin that is one spacing off. */

static int fill_uniform(const rngcheck_call* call) {
  const rngcheck_tensor* out = call->outputs;
  if (out->device.type != RNGCHECK_CPU || out->device.id != 0 || out->dtype.code != 2 ||
      out->dtype.lanes != 1 || call->stream != NULL || call->device_position != NULL) {
    return 1;
  }
  for (int64_t i = 0; i < call->n; ++i) *real(out, i) = unit(call_word(call, i));
  return 0;
}

static int fill_uniform_lower(const rngcheck_call* call) {
  for (int64_t i = 0; i < call->n; ++i)
    *real(call->outputs, i) = unit(call_word(call, i)) * (1 - 0x1p-24F);
  return 0;
}

static const rngcheck_operand uniform = {.name = "out", .dtype = RNGCHECK_F32, .expect = "uniform"};

/* dropout: axes, an input, two outputs and a backward pass. */

static const int64_t widths[] = {6, 16};
static const rngcheck_axis matrix[] = {{.multiple = 2, .least = 4, .most = 1024},
                                       {.choices = widths, .choice_count = 2}};

static int is_declared_matrix(const rngcheck_call* call) {
  const int64_t rows = call->shape[0];
  const int64_t columns = call->shape[1];
  return call->ndim == 2 && rows % 2 == 0 && rows >= 4 && rows <= 1024 &&
         (columns == 6 || columns == 16) && call->n == rows * columns;
}

static int is_kept(const rngcheck_call* call, int64_t i) { return call_word(call, i) >> 30 != 0; }

static int fill_dropout(const rngcheck_call* call) {
  if (!is_declared_matrix(call)) return 1;
  for (int64_t i = 0; i < call->n; ++i) {
    const int kept = is_kept(call, i);
    *real(&call->outputs[0], i) = kept ? *real(call->inputs, i) / 0.75F : 0;
    *(uint8_t*)element(&call->outputs[1], i) = (uint8_t)kept;
  }
  return 0;
}

static int dropout_backward(const rngcheck_call* call) {
  const int shift = call->user == &wrongly;
  for (int64_t i = 0; i < call->n; ++i)
    *real(call->grad_input, i) = is_kept(call, i + shift) ? *real(call->grad_output, i) / 0.75F : 0;
  return 0;
}

static const rngcheck_operand activations = {.name = "x", .dtype = RNGCHECK_F32};
static const rngcheck_operand dropped[] = {
    {.name = "y", .dtype = RNGCHECK_F32},
    {.name = "mask", .dtype = RNGCHECK_BOOL, .observe = 1, .expect = "bernoulli:0.75"}};

/* row_noise: an output that repeats along an axis, and one that must not be observed. */

static int fill_row_noise(const rngcheck_call* call) {
  if (call->shape[0] == 4) return RNGCHECK_UNSUPPORTED;
  for (int64_t i = 0; i < call->n; ++i) {
    *(double*)element(&call->outputs[0], i) = call_word(call, i / call->shape[1]) * 0x1p-32;
    *(uint16_t*)element(&call->outputs[1], i) = (uint16_t)call_word(call, i % 8);
  }
  return 0;
}

static const rngcheck_operand row_noise[] = {
    {.name = "noise", .dtype = RNGCHECK_F64, .observe = 1, .shared_axes = RNGCHECK_AXIS(1)},
    {.name = "periodic", .dtype = RNGCHECK_U16}};

/* sampler: a categorical output, drawn with weights that it makes itself. */

static void make_weights(const rngcheck_call* call) {
  for (int64_t i = 0; i < call->n; ++i) *real(call->inputs, i) = (float)(1 + i % 7);
}

static float row_total(const rngcheck_call* call, int64_t row) {
  float total = 0;
  for (int64_t i = 0; i < call->shape[1]; ++i)
    total += *real(call->inputs, row * call->shape[1] + i);
  return total;
}

static void sampler_probabilities(const rngcheck_call* call, double* probabilities) {
  for (int64_t i = 0; i < call->n; ++i)
    probabilities[i] = (double)*real(call->inputs, i) / row_total(call, i / call->shape[1]);
}

static int fill_sampler(const rngcheck_call* call) {
  const int64_t classes = call->shape[1];
  if (*real(call->inputs, 1) != 2) return 1;
  for (int64_t row = 0; row < call->shape[0]; ++row) {
    float left = unit(call_word(call, row)) * row_total(call, row);
    if (call->user == &wrongly) left /= 2;
    int32_t chosen = 0;
    for (; chosen + 1 < classes; ++chosen) {
      left -= *real(call->inputs, row * classes + chosen);
      if (left < 0) break;
    }
    *(int32_t*)element(call->outputs, row) = chosen;
  }
  return 0;
}

static uint64_t reserve_word_a_row(const rngcheck_call* call) { return call->shape[0]; }

static const rngcheck_operand choice = {
    .name = "choice", .dtype = RNGCHECK_I32, .axes = RNGCHECK_AXIS(0), .expect = "categorical"};

/* engine: a state of its own. */

static void* create_engine(uint64_t seed, uint64_t subsequence) {
  rngcheck_position* engine = malloc(sizeof(*engine));
  if (engine != NULL) *engine = (rngcheck_position){.seed = seed, .subsequence = subsequence};
  return engine;
}

static size_t save_engine(const void* state, void* bytes, size_t capacity) {
  if (capacity >= sizeof(rngcheck_position)) memcpy(bytes, state, sizeof(rngcheck_position));
  return sizeof(rngcheck_position);
}

static int restore_engine(void* state, const void* bytes, size_t size) {
  if (size != sizeof(rngcheck_position)) return 1;
  memcpy(state, bytes, size);
  return 0;
}

static int restore_seed_alone(void* state, const void* bytes, size_t size) {
  const int status = restore_engine(state, bytes, size);
  ((rngcheck_position*)state)->offset = 0;
  return status;
}

static int fill_from_engine(const rngcheck_call* call) {
  rngcheck_position* at = call->state;
  for (int64_t i = 0; i < call->n; ++i)
    *(uint32_t*)element(call->outputs, i) = stream_word(at->seed, at->subsequence, at->offset++);
  return 0;
}

static const rngcheck_state_type engine = {create_engine, free, save_engine, restore_engine};
static const rngcheck_state_type forgetful = {create_engine, free, save_engine, restore_seed_alone};
static const rngcheck_operand words = {.name = "words", .dtype = RNGCHECK_U32, .expect = "bits"};

/* halve: nothing random, and a twin that is a little off. */

static int fill_halves(const rngcheck_call* call) {
  for (int64_t i = 0; i < call->n; ++i) *real(call->outputs, i) = *real(call->inputs, i) / 2;
  return 0;
}

static int fill_halves_roughly(const rngcheck_call* call) {
  for (int64_t i = 0; i < call->n; ++i)
    *real(call->outputs, i) = *real(call->inputs, i) / 2 + 0.001F;
  return 0;
}

#define UNIFORM .outputs = &uniform, .output_count = 1, .reserve = reserve_word_each
#define MATRIX .axes = matrix, .axis_count = 2
#define ONE_INPUT .inputs = &activations, .input_count = 1
#define DROPOUT                                                                   \
  MATRIX, ONE_INPUT, .outputs = dropped, .output_count = 2, .fill = fill_dropout, \
      .reserve = reserve_word_each, .backward = dropout_backward, .mask_output = 1
#define SAMPLER                                                                   \
  MATRIX, ONE_INPUT, .outputs = &choice, .output_count = 1, .fill = fill_sampler, \
      .reserve = reserve_word_a_row, .make_inputs = make_weights,                 \
      .probabilities = sampler_probabilities
#define ENGINE .outputs = &words, .output_count = 1, .fill = fill_from_engine

static const rngcheck_subject subjects[] = {
    {.name = "uniform",
     .device = RNGCHECK_CPU,
     UNIFORM,
     .fill = fill_uniform,
     .promises = RNGCHECK_ANY_ALIGNMENT | RNGCHECK_ANY_STRIDES | RNGCHECK_ANY_LAUNCH |
                 RNGCHECK_EMPTY | RNGCHECK_SUBSEQUENCES,
     .split_multiple = 4,
     .cpu_twin = fill_uniform_lower,
     .twin_ulps = 1},
    {.name = "dropout", DROPOUT, .promises = RNGCHECK_IN_PLACE | RNGCHECK_ANY_STRIDES},
    {.name = "row_noise",
     MATRIX,
     .outputs = row_noise,
     .output_count = 2,
     .fill = fill_row_noise,
     .reserve = reserve_word_a_row},
    {.name = "sampler", SAMPLER},
    {.name = "engine", ENGINE, .state = &engine, .promises = RNGCHECK_SUBSEQUENCES},
    {.name = "halve",
     ONE_INPUT,
     .outputs = &activations,
     .output_count = 1,
     .fill = fill_halves,
     .promises = RNGCHECK_NOT_RANDOM,
     .cpu_twin = fill_halves_roughly,
     .twin_absolute = 0.002},
    /* Only for where GPUs are hidden, so that it is never called. */
    {.name = "on_gpu",
     .device = RNGCHECK_CUDA,
     UNIFORM,
     .fill = fill_uniform,
     .promises = RNGCHECK_SAME_ON_EVERY_GPU | RNGCHECK_DEVICE_POSITION},
    {.name = "twin_wrongly", UNIFORM, .fill = fill_uniform, .cpu_twin = fill_uniform_lower},
    {.name = "backward_wrongly", DROPOUT, .user = &wrongly},
    {.name = "probabilities_wrongly", SAMPLER, .user = &wrongly},
    {.name = "state_wrongly", ENGINE, .state = &forgetful}};

RNGCHECK_EXPORT(subjects)
