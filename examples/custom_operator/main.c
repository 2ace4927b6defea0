/* Runs a model with the operator com.example:Repeat, which repeats each string `times` times, on one word.
 * The library must be that of a product with `opkiln set --custom-ops com.example:Repeat`. */
#include <opkiln_operators.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int refuse(opkiln_error* error, const char* cause) {
  snprintf(error->message, sizeof error->message, "%s", cause);
  return 0;
}

/* The attribute lasts as long as the state, so it can be the state. */
static int create(const opkiln_node* node, void** state, opkiln_error* error) {
  if (node->input_count != 1 || node->attribute_count != 1 || node->attributes[0].type != OPKILN_INT64 ||
      node->attributes[0].rank != 0 || *(const uint64_t*)node->attributes[0].data > 1000)
    return refuse(error, "it takes one input, and `times` from 0 to 1000");
  *state = (void*)node->attributes[0].data;
  return 1;
}

static int shape(void* state, const opkiln_tensor* inputs, size_t count, opkiln_call* call,
                 opkiln_error* error) {
  (void)state, (void)count;
  if (inputs[0].type != OPKILN_STRING) return refuse(error, "its input must be strings");
  return opkiln_set_output(call, 0, &inputs[0]);
}

static int compute(void* state, const opkiln_tensor* inputs, size_t count, opkiln_call* call,
                   opkiln_error* error) {
  (void)count;
  const size_t times = *(const uint64_t*)state, strings = inputs[0].bytes / sizeof(opkiln_string);
  const opkiln_string* from = inputs[0].data;
  size_t bytes = inputs[0].bytes;
  for (size_t i = 0; i < strings; ++i) bytes += times * from[i].size;
  opkiln_string* to = malloc(bytes + 1);
  if (to == NULL) return refuse(error, "out of memory");

  char* text = (char*)(to + strings);
  for (size_t i = 0; i < strings; ++i) {
    to[i] = (opkiln_string){text, times * from[i].size};
    for (size_t n = 0; n < times; ++n, text += from[i].size) memcpy(text, from[i].data, from[i].size);
  }
  opkiln_tensor output = inputs[0];
  output.data = to;
  const int is_set = opkiln_set_output(call, 0, &output);
  free(to);
  return is_set;
}

int main(int argc, char** argv) {
  if (argc != 3) return fprintf(stderr, "Usage: repeat MODEL WORD\n"), 2;

  const opkiln_operator repeat = {"com.example", "Repeat", compute, shape, create, NULL, NULL};
  const opkiln_string word = {argv[2], strlen(argv[2])};
  const int64_t dims[] = {1};
  const opkiln_tensor input = {NULL, OPKILN_STRING, 1, dims, &word, sizeof word};

  opkiln_error error;
  opkiln_session* session = opkiln_open(argv[1], /*threads=*/1, &error);
  const int is_ready = session != NULL && opkiln_register(session, &repeat, 1, &error);
  const opkiln_tensor* outputs = is_ready ? opkiln_run(session, &input, 1, &error) : NULL;
  if (outputs != NULL) {
    const opkiln_string* result = outputs[0].data;
    printf("%.*s\n", (int)result->size, result->data);
  } else {
    fprintf(stderr, "%s\n", error.message);
  }
  opkiln_close(session);
  return outputs == NULL;
}
