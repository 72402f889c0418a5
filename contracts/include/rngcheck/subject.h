/* The long way to hand a kernel to `rngcheck audit`. Define rngcheck_subjects():
 *
 *   static int fill(const rngcheck_call* call) { ... }
 *   static uint64_t reserve(const rngcheck_call* call) { return call->n; }
 *   static const rngcheck_operand out = {.name = "out", .dtype = RNGCHECK_F32, .expect = "normal"};
 *   static const rngcheck_subject subjects[] = {
 *       {.name = "mine", .outputs = &out, .output_count = 1, .fill = fill, .reserve = reserve}};
 *   RNGCHECK_EXPORT(subjects)
 *
 * A member left at zero declares nothing. Every function may be called from several threads at
 * once, each with its own tensors, state and stream.
 */
#ifndef RNGCHECK_SUBJECT_H
#define RNGCHECK_SUBJECT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The major version changes with the layout; the minor when members are appended. */
#define RNGCHECK_ABI_MAJOR 1
#define RNGCHECK_ABI_MINOR 1

/* What a kernel returns for a shape that it does not support. 0 is success, all else a failure. */
#define RNGCHECK_UNSUPPORTED 77

/* rngcheck_tensor and its parts are laid out as DLPack's DLTensor, with the same codes. */
enum { RNGCHECK_CPU = 1, RNGCHECK_CUDA = 2 };

typedef struct {
  int32_t type;
  int32_t id;
} rngcheck_device;

typedef struct {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
} rngcheck_dtype;

/* clang-format off */
#define RNGCHECK_I8   {0, 8, 1}
#define RNGCHECK_I16  {0, 16, 1}
#define RNGCHECK_I32  {0, 32, 1}
#define RNGCHECK_I64  {0, 64, 1}
#define RNGCHECK_U8   {1, 8, 1}
#define RNGCHECK_U16  {1, 16, 1}
#define RNGCHECK_U32  {1, 32, 1}
#define RNGCHECK_U64  {1, 64, 1}
#define RNGCHECK_F16  {2, 16, 1}
#define RNGCHECK_F32  {2, 32, 1}
#define RNGCHECK_F64  {2, 64, 1}
#define RNGCHECK_BF16 {4, 16, 1}
#define RNGCHECK_BOOL {6, 8, 1}
#define RNGCHECK_F8_E4M3 {10, 8, 1}
#define RNGCHECK_F8_E5M2 {12, 8, 1}
/* clang-format on */

/* Row-major, without gaps and aligned to 256 bytes, unless the subject promises to take others. */
typedef struct {
  void* data;
  rngcheck_device device;
  int32_t ndim;
  rngcheck_dtype dtype;
  const int64_t* shape;
  const int64_t* strides; /* in elements */
  uint64_t byte_offset;   /* always 0 */
} rngcheck_tensor;

typedef struct {
  uint64_t seed;
  uint64_t offset; /* always a sum of the subject's own reservations */
  uint64_t subsequence;
} rngcheck_position;

typedef struct {
  const int64_t* shape; /* an extent for each of the subject's axes */
  int32_t ndim;
  int32_t workers; /* if not 0, use this many threads or thread blocks: RNGCHECK_ANY_LAUNCH */
  int64_t n;       /* the product of the extents */
  const rngcheck_tensor* inputs;
  const rngcheck_tensor* outputs;
  rngcheck_position position;
  /* Device memory to read the position from instead, if not null: RNGCHECK_DEVICE_POSITION. */
  const rngcheck_position* device_position;
  void* state;  /* from rngcheck_state_type.create, if the subject has one */
  void* stream; /* a cudaStream_t; null on the CPU */
  /* For `backward`: the gradient of output 0, and that of input 0 to be written. */
  const rngcheck_tensor* grad_output;
  const rngcheck_tensor* grad_input;
  const void* user; /* rngcheck_subject.user */
  /* Since 1.1. One for each index of axis 0, on the subject's device: RNGCHECK_PER_ROW. */
  const rngcheck_position* row_positions;
} rngcheck_call;

/* The extents that one axis of a call may have: the choices if there are any, else a range. */
typedef struct {
  const int64_t* choices;
  int32_t choice_count;
  int64_t multiple;
  int64_t least;
  int64_t most;
} rngcheck_axis;

#define RNGCHECK_AXIS(index) (1U << (index))

enum { RNGCHECK_MAY_BE_INF = 1, RNGCHECK_MAY_BE_MINUS_INF = 2, RNGCHECK_MAY_BE_NAN = 4 };

typedef struct {
  const char* name;
  rngcheck_dtype dtype;
  /* The call's axes that this tensor spans, as RNGCHECK_AXIS(i) | ...; 0 for all of them. */
  uint32_t axes;
  /* Outputs only. If any output sets `observe`, the statistical contracts look at those alone. */
  int32_t observe;
  /* The call's axes along which this output repeats on purpose. */
  uint32_t shared_axes;
  /* As --expect takes it. "categorical" and "without-replacement" need `probabilities`. */
  const char* expect;
  /* Since 1.1. The call's axes along which its elements are related by construction. */
  uint32_t related_axes;
  /* Those along which it must be the same. */
  uint32_t equal_axes;
  /* What it may hold besides finite values, if it has no law: RNGCHECK_MAY_BE_NAN | ... */
  uint32_t non_finite;
} rngcheck_operand;

/* State that is more than a position, such as a pool of engines. `fill` moves it on. */
typedef struct {
  void* (*create)(uint64_t seed, uint64_t subsequence);
  void (*destroy)(void* state);
  /* Returns the size needed, and writes the bytes if `capacity` is that or more. */
  size_t (*save)(const void* state, void* bytes, size_t capacity);
  /* Returns 0, or anything else to refuse the bytes. */
  int (*restore)(void* state, const void* bytes, size_t size);
} rngcheck_state_type;

/* Promises. The first four say both that the kernel takes it and that the output is the same. */
enum {
  RNGCHECK_ANY_ALIGNMENT = 1 << 0,
  RNGCHECK_ANY_STRIDES = 1 << 1,
  RNGCHECK_ANY_LAUNCH = 1 << 2,
  RNGCHECK_IN_PLACE = 1 << 3, /* output 0 may be input 0 */
  RNGCHECK_EMPTY = 1 << 4,    /* the first axis may be 0 */
  RNGCHECK_SUBSEQUENCES = 1 << 5,
  RNGCHECK_SAME_ON_EVERY_GPU = 1 << 6,
  RNGCHECK_DEVICE_POSITION = 1 << 7, /* so each replay of a captured graph draws fresh numbers */
  RNGCHECK_NOT_RANDOM = 1 << 8,      /* a function of its inputs alone; needs no `reserve` */
  /* Each index of axis 0 draws from its own of `row_positions`, and its output is the same in any
   * slot of any batch. `reserve` is for one row. */
  RNGCHECK_PER_ROW = 1 << 9,
  RNGCHECK_SHARED_STATE = 1 << 10 /* several threads may call `fill` with one `state` at once */
};

typedef int (*rngcheck_kernel)(const rngcheck_call* call);

typedef struct {
  const char* name;
  int32_t device;            /* RNGCHECK_CUDA, else the CPU */
  const rngcheck_axis* axes; /* null for one axis of any length */
  int32_t axis_count;
  const rngcheck_operand* inputs;
  int32_t input_count;
  const rngcheck_operand* outputs;
  int32_t output_count;

  rngcheck_kernel fill;
  /* How far a call advances the offset. It gets only the shape and `user`. */
  uint64_t (*reserve)(const rngcheck_call* call);
  /* Instead of `reserve`. */
  const rngcheck_state_type* state;

  uint32_t promises;
  /* Two calls equal one long call when the first has a multiple of this many elements. */
  int64_t split_multiple;

  /* Gets the forward call again, with its outputs. Output `mask_output` is zero just where an
   * element of input 0 was dropped, and the gradient of input 0 must be zero just there. */
  rngcheck_kernel backward;
  int32_t mask_output;

  /* The same as `fill` on host tensors. Floats may differ by the sum of the two bounds. */
  rngcheck_kernel cpu_twin;
  double twin_absolute;
  double twin_ulps;

  /* Writes the inputs, given as host tensors, the same each time. By default they hold ones for
   * the statistical contracts, and varied values other than zero for the rest. */
  void (*make_inputs)(const rngcheck_call* call);
  /* For each element of the categorical output, writes one probability for each index of the
   * call's last axis; without replacement, for each row of the output. The inputs are host tensors.
   */
  void (*probabilities)(const rngcheck_call* call, double* probabilities);

  const void* user;
  /* Since 1.1. Offsets stay below 2^offset_bits. */
  int32_t offset_bits;
} rngcheck_subject;

typedef struct {
  uint32_t major;
  uint32_t minor;
  uint32_t subject_size;
  uint32_t operand_size;
  const rngcheck_subject* subjects;
  size_t subject_count;
} rngcheck_module;

#if defined(__GNUC__)
__attribute__((visibility("default")))
#endif
void rngcheck_subjects(rngcheck_module* module);

/* Defines rngcheck_subjects() for an array of rngcheck_subject. */
#define RNGCHECK_EXPORT(array)                                  \
  void rngcheck_subjects(rngcheck_module* module) {             \
    module->major = RNGCHECK_ABI_MAJOR;                         \
    module->minor = RNGCHECK_ABI_MINOR;                         \
    module->subject_size = sizeof(rngcheck_subject);            \
    module->operand_size = sizeof(rngcheck_operand);            \
    module->subjects = (array);                                 \
    module->subject_count = sizeof(array) / sizeof((array)[0]); \
  }

#ifdef __cplusplus
}
#endif

#endif /* RNGCHECK_SUBJECT_H */
