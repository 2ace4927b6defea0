/* Times a streaming job through the C API, or through ONNX Runtime's; ways_in.py says what the job is.
 * Usage: native c|copying|drop-in LIBRARY MODEL HEADS LENGTH WIDTH STEPS */
#include <dlfcn.h>
#include <opkiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../onnxruntime_table.h"

static const char *input_names[] = {"x", "k", "v"}, *output_names[] = {"y", "k_next", "v_next"};
static opkiln_tensor inputs[3];
static void *library, *session, *values[3];

#define OURS(name) ((__typeof__(name)*)dlsym(library, #name))

static void step_in_c(void) {
  static __typeof__(opkiln_run)* run;
  if (run == NULL) run = OURS(opkiln_run);
  const opkiln_tensor* outputs = run(session, inputs, 3, NULL);
  if (outputs == NULL) abort();
  for (int i = 1; i < 3; ++i) {
    inputs[i] = outputs[i];
    inputs[i].name = input_names[i];
  }
}

/* Each step's states go to the buffers that its inputs are not in. */
static void step_copying(void) {
  static opkiln_buffer buffers[2][3];
  static int side;
  side = !side;
  for (int i = 1; i < 3 && buffers[side][i].data == NULL; ++i)
    buffers[side][i] = (opkiln_buffer){malloc(2 * inputs[i].bytes), 2 * inputs[i].bytes};
  OURS(opkiln_offer_buffers)(session, buffers[side]);
  step_in_c();
}

static void step_in_drop_in(void) {
  void* outputs[3] = {NULL};
  if (api[kRun](session, NULL, input_names, values, (size_t)3, output_names, (size_t)3, outputs)) abort();
  api[kReleaseValue](outputs[0]);
  for (int i = 1; i < 3; ++i) {
    api[kReleaseValue](values[i]);
    values[i] = outputs[i];
  }
}

static void open_drop_in(const char* model) {
  open_api(library);
  if (api[kCreateSession](environment, model, options, &session)) abort();
  for (int i = 0; i < 3; ++i)
    api[kCreateTensorWithData](memory, inputs[i].data, inputs[i].bytes, inputs[i].dims, (size_t)3,
                               OPKILN_FLOAT, &values[i]);
}

static long nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

int main(int argc, char** argv) {
  if (argc != 8 || (library = dlopen(argv[2], RTLD_NOW)) == NULL) return 2;
  long numbers[4];
  for (int i = 0; i < 4; ++i) numbers[i] = strtol(argv[4 + i], NULL, 10);
  static int64_t dims[3][3];
  for (int i = 0; i < 3; ++i) {
    memcpy(dims[i], (int64_t[]){numbers[0], i == 0 ? 1 : numbers[1], numbers[2]}, sizeof dims[i]);
    const size_t bytes = sizeof(float) * dims[i][0] * dims[i][1] * dims[i][2];
    inputs[i] = (opkiln_tensor){input_names[i], OPKILN_FLOAT, 3, dims[i], calloc(bytes, 1), bytes};
  }
  const int is_c = strcmp(argv[1], "drop-in") != 0, copies = strcmp(argv[1], "copying") == 0;
  if (is_c) session = OURS(opkiln_open)(argv[3], 1, NULL);
  if (!is_c) open_drop_in(argv[3]);
  for (long step = 0; step < numbers[3]; ++step) {
    const long start = nanoseconds();
    (copies ? step_copying : is_c ? step_in_c : step_in_drop_in)();
    printf("%ld\n", nanoseconds() - start);
  }
  return 0;
}
