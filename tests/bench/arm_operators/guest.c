/* Runs models through ONNX Runtime's C API, and has counter.c count the second run of each. It prints 0 for
 * one that fails. Usage: guest LIBRARY
 * Each job on standard input is: MODEL INPUTS OUTPUTS (NAME TYPE FILE RANK SIZE...)... NAME... */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../onnxruntime_table.h"

enum { kMark = 9999, kMost = 32 };

/* Null at the end. */
static char* word(void) {
  char* text = NULL;
  return scanf("%ms", &text) == 1 ? text : NULL;
}

static int64_t number(void) {
  char* text = word();
  if (text == NULL) abort();
  const int64_t value = strtoll(text, NULL, 10);
  free(text);
  return value;
}

static void* tensor(void) {
  const int type = (int)number();
  char* path = word();
  const int file = path != NULL ? open(path, O_RDONLY) : -1;
  int64_t dims[kMost];
  const int64_t rank = number();
  if (file < 0 || rank > kMost) abort();
  for (int64_t i = 0; i < rank; ++i) dims[i] = number();
  const size_t bytes = lseek(file, 0, SEEK_END);
  void *data = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0), *value = NULL;
  if (api[kCreateTensorWithData](memory, data, bytes, dims, rank, type, &value) != NULL) abort();
  close(file);
  free(path);
  return value;
}

static void count(const char* model) {
  char *input_names[kMost], *output_names[kMost];
  void *inputs[kMost], *session = NULL;
  const int64_t input_count = number(), output_count = number();
  if (input_count > kMost || output_count > kMost) abort();
  for (int64_t i = 0; i < input_count; ++i) input_names[i] = word(), inputs[i] = tensor();
  for (int64_t i = 0; i < output_count; ++i) output_names[i] = word();

  const void* failure = api[kCreateSession](environment, model, options, &session);
  for (int run = 0; run < 2 && failure == NULL; ++run) {
    void* outputs[kMost] = {NULL};
    syscall(kMark, 0);
    failure = api[kRun](session, NULL, input_names, inputs, input_count, output_names, output_count, outputs);
    if (failure == NULL) syscall(kMark, run);
    for (int64_t i = 0; i < output_count; ++i) api[kReleaseValue](outputs[i]);
  }
  if (failure != NULL) dprintf(1, "0\n");
  api[kReleaseSession](session);
  for (int64_t i = 0; i < input_count; ++i) free(input_names[i]), api[kReleaseValue](inputs[i]);
  for (int64_t i = 0; i < output_count; ++i) free(output_names[i]);
}

int main(int argc, char** argv) {
  void* library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (library == NULL) return 2;
  open_api(library);
  for (char* model = NULL; (model = word()) != NULL; free(model)) count(model);
  return 0;
}
