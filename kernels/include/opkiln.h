/* libopkiln: runs ONNX models, from .onnx or .ort files, on the CPU.
 *
 * One thread at a time may use a session; different sessions are independent. A function that fails leaves
 * the cause in `error`, which may be NULL, and the session usable. Paths are UTF-8, on Windows too. */
#ifndef OPKILN_H
#define OPKILN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef _WIN32
#define OPKILN_API
#else
#define OPKILN_API __attribute__((visibility("default")))
#endif

#define OPKILN_VERSION "0.3.0"

/* Element types, numbered as in ONNX's TensorProto.DataType. */
enum {
  OPKILN_FLOAT = 1,
  OPKILN_UINT8 = 2,
  OPKILN_INT8 = 3,
  OPKILN_UINT16 = 4,
  OPKILN_INT16 = 5,
  OPKILN_INT32 = 6,
  OPKILN_INT64 = 7,
  OPKILN_STRING = 8,
  OPKILN_BOOL = 9,
  OPKILN_FLOAT16 = 10,
  OPKILN_DOUBLE = 11,
  OPKILN_UINT32 = 12,
  OPKILN_UINT64 = 13,
  OPKILN_BFLOAT16 = 16,
  OPKILN_FLOAT8E4M3FN = 17,
  OPKILN_FLOAT8E4M3FNUZ = 18,
  OPKILN_FLOAT8E5M2 = 19,
  OPKILN_FLOAT8E5M2FNUZ = 20,
  OPKILN_UINT4 = 21,
  OPKILN_INT4 = 22,
  OPKILN_FLOAT4E2M1 = 23,
  OPKILN_FLOAT8E8M0 = 24,
  OPKILN_UINT2 = 25,
  OPKILN_INT2 = 26
};

/* The types of values that hold others. Their `data` is an array of opkiln_tensor, without names, `bytes` is
 * its size, and their one dimension is its length. In a declaration the array describes what may be held. */
enum {
  OPKILN_SEQUENCE = 256, /* Any number of tensors, or of maps. */
  OPKILN_MAP = 257,      /* Two tensors of shape [n]: the keys, then their values. */
  OPKILN_OPTIONAL = 258  /* One value, or none. As an input, the bare value or no input at all will do too. */
};

typedef struct opkiln_session opkiln_session;

typedef struct opkiln_error {
  char message[512];
} opkiln_error;

typedef struct opkiln_string {
  const char* data;
  size_t size;
} opkiln_string;

typedef struct opkiln_tensor {
  const char* name;
  int32_t type;
  int32_t rank;
  const int64_t* dims;
  /* Row-major elements, as in ONNX's raw data: those below 8 bits are packed, lowest bits first. A tensor of
   * strings is an array of opkiln_string. */
  const void* data;
  size_t bytes;
} opkiln_tensor;

/* The library's version, and after a "+" the key of its build if a server made it. */
OPKILN_API const char* opkiln_version(void);

/* Loads a model, or returns NULL. `threads` counts the caller's, so 1 starts none. The file or the memory is
 * not needed afterwards. External weights are read only for a file, and only from within its folder. */
OPKILN_API opkiln_session* opkiln_open(const char* path, int threads, opkiln_error* error);
OPKILN_API opkiln_session* opkiln_open_memory(const void* model, size_t bytes, int threads,
                                              opkiln_error* error);

/* As those two, but a weight is read only when it is needed, and never copied unless it is packed. A table
 * that is only gathered from costs only the rows in use. Until the last session of the model is closed, the
 * memory must stay as it is, and nobody may write to the files or shorten them: that could give wrong
 * results, or end the program. Files may be removed or replaced by renaming, except on Windows. */
OPKILN_API opkiln_session* opkiln_open_mapped(const char* path, int threads, opkiln_error* error);
OPKILN_API opkiln_session* opkiln_open_borrowed(const void* model, size_t bytes, int threads,
                                                opkiln_error* error);

/* A further session of the same model, for another thread. The two share their weights, also those packed
 * later, and may be closed in any order. `session` may be running meanwhile. */
OPKILN_API opkiln_session* opkiln_share(const opkiln_session* session, int threads, opkiln_error* error);

/* Accepts NULL. */
OPKILN_API void opkiln_close(opkiln_session* session);

/* The model's inputs and outputs as it declares them, without data, valid as long as the session. A rank or a
 * dimension that the model leaves open is -1. Inputs that have an initializer are not listed. */
OPKILN_API const opkiln_tensor* opkiln_inputs(const opkiln_session* session, size_t* count);
OPKILN_API const opkiln_tensor* opkiln_outputs(const opkiln_session* session, size_t* count);

/* The inputs that have an initializer. A run may give one by its name; otherwise the initializer serves. */
OPKILN_API const opkiln_tensor* opkiln_overridable_inputs(const opkiln_session* session, size_t* count);

/* Computes the model and returns its outputs, in the order of opkiln_outputs(), or NULL. They are valid until
 * the next run, whose inputs they may be. Inputs are matched by name, and by position where the name is NULL.
 * A cache that comes back like that grows where it lies. The first run with new shapes plans and allocates;
 * later ones do neither. */
OPKILN_API const opkiln_tensor* opkiln_run(opkiln_session* session, const opkiln_tensor* inputs, size_t count,
                                           opkiln_error* error);

/* From any thread, or a signal handler: the run in progress fails soon. A later run is not affected. */
OPKILN_API void opkiln_cancel(opkiln_session* session);

typedef struct opkiln_buffer {
  void* data; /* Aligned to 8 bytes, and apart from all inputs. */
  size_t bytes;
} opkiln_buffer;

/* For a caller that would copy the outputs. Each run from now on reads `buffers`, which has one for each
 * output or is NULL. Where it can, it computes an output in its buffer; the output's `data` tells whether it
 * did. */
OPKILN_API void opkiln_offer_buffers(opkiln_session* session, const opkiln_buffer* buffers);

/* In bytes. */
typedef struct opkiln_memory {
  size_t model;   /* The graph and the weights, which sessions share. Mapped files do not count. */
  size_t session; /* Its plan, and the values of its runs. */
  size_t session_peak;
} opkiln_memory;

OPKILN_API opkiln_memory opkiln_memory_use(const opkiln_session* session);

/* A run for which `session` would pass `bytes` fails, and trims. 0 removes the limit. */
OPKILN_API void opkiln_limit_memory(opkiln_session* session, size_t bytes);

/* Gives back the memory of all runs so far, and with it their outputs. Packed weights stay. */
OPKILN_API void opkiln_trim_memory(opkiln_session* session);

typedef struct opkiln_node_time {
  const char* name;
  const char* op;
  int64_t nanoseconds; /* Includes the nodes that were fused into it. */
} opkiln_node_time;

/* Times the nodes of all runs from now on. A library that is optimised for size has no nodes to show. */
OPKILN_API void opkiln_start_profile(opkiln_session* session);

/* The total so far of node `index`, in execution order. Returns 0 past the last node, and 1 otherwise. */
OPKILN_API int opkiln_profile(const opkiln_session* session, size_t index, opkiln_node_time* time);

/* The plan of the last run as text for people, valid until the next run. Its form may change. NULL in a
 * library that is optimised for size, or without the memory for it. */
OPKILN_API const char* opkiln_explain(opkiln_session* session);

#ifdef __cplusplus
}
#endif

#endif /* OPKILN_H */
