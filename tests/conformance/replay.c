// Runs many models in one process, as an emulator is slow to start. test_other_targets.py writes and reads
// its two files, in which everything is a piece: a length in 8 bytes, and then so many bytes.
#include <opkiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kMostValues = 64 };

static FILE *requests, *answers;

static void* take(size_t* size) {
  uint64_t length = 0;
  if (fread(&length, sizeof length, 1, requests) != 1) return NULL;
  char* piece = calloc(length + 1, 1);
  if (piece == NULL || fread(piece, 1, length, requests) != length) abort();
  *size = length;
  return piece;
}

static int32_t take_number(void) {
  size_t size = 0;
  int64_t* piece = take(&size);
  if (piece == NULL) abort();
  const int32_t number = (int32_t)*piece;
  free(piece);
  return number;
}

static void put(const void* data, uint64_t length) {
  if (fwrite(&length, sizeof length, 1, answers) != 1 || fwrite(data, 1, length, answers) != length) abort();
}

// Answers with an error's message, or with an empty one and then the outputs.
static void run(opkiln_session* session, opkiln_error* error) {
  opkiln_tensor inputs[kMostValues];
  size_t size = 0, count = take_number();
  if (count > kMostValues) abort();
  for (opkiln_tensor* input = inputs; input < inputs + count; ++input) {
    input->name = take(&size);
    input->type = take_number();
    input->dims = take(&size);
    input->rank = (int32_t)(size / sizeof(int64_t));
    input->data = take(&input->bytes);
  }
  const opkiln_tensor* outputs = session != NULL ? opkiln_run(session, inputs, count, error) : NULL;
  put(error->message, outputs != NULL ? 0 : strlen(error->message));
  if (outputs != NULL) opkiln_outputs(session, &size);
  for (size_t i = 0; outputs != NULL && i < size; ++i) {
    put(outputs[i].dims, outputs[i].rank * sizeof(int64_t));
    put(outputs[i].data, outputs[i].bytes);
  }
  for (opkiln_tensor* input = inputs; input < inputs + count; ++input) {
    free((void*)input->name);
    free((void*)input->dims);
    free((void*)input->data);
  }
}

int main(int count, char** paths) {
  if (count != 3) return 2;
  requests = fopen(paths[1], "rb");
  answers = fopen(paths[2], "wb");
  if (requests == NULL || answers == NULL) return 2;
  size_t size = 0;
  for (void* model = NULL; (model = take(&size)) != NULL; free(model)) {
    opkiln_error error;
    opkiln_session* session = opkiln_open_memory(model, size, 2, &error);
    for (int runs = take_number(); runs > 0; --runs) run(session, &error);
    opkiln_close(session);
  }
  return fclose(answers);
}
