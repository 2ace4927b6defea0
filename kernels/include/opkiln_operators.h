/* An app's own operators. Only the library of a product with `opkiln set --custom-ops` has these functions.
 *
 * Such a library opens a model although it has no kernel for some nodes, and the app then registers an
 * operator for each. Its callbacks run on the thread that called the library. They return 1, or else 0 with
 * the cause in `error`, and no exception may leave them. */
#ifndef OPKILN_OPERATORS_H
#define OPKILN_OPERATORS_H

#include "opkiln.h"

#ifdef __cplusplus
extern "C" {
#endif

/* All of it is valid until the node's state is destroyed. */
typedef struct opkiln_node {
  const char* name;
  const char* domain;
  const char* op;
  int32_t opset;
  /* Of int64, float or string, with rank 0, or 1 for a list; or else the attribute's own tensor. */
  const opkiln_tensor* attributes;
  size_t attribute_count;
  /* As the model declares them, with type 0 and rank -1 where it does not. One that is left out has no name.
   */
  const opkiln_tensor* inputs;
  size_t input_count;
  const opkiln_tensor* outputs;
  size_t output_count;
} opkiln_node;

/* Takes the outputs of one call of `shape` or `compute`. */
typedef struct opkiln_call opkiln_call;

/* `inputs` are valid during the call. One that the node leaves out has type 0. */
typedef int opkiln_callback(void* state, const opkiln_tensor* inputs, size_t count, opkiln_call* call,
                            opkiln_error* error);

typedef struct opkiln_operator {
  const char* domain;
  const char* op;

  /* Gives each output, in each run. Sessions that share a model share its states, and may call at once. */
  opkiln_callback* compute;

  /* All that follows may be NULL. */

  /* Gives each output's type and shape, from those of the inputs, which have no data. It is called when they
   * change. Without it `compute` decides, and the nodes that follow are planned in every run. */
  opkiln_callback* shape;

  /* Called once for each node, with `*state` set to `data`. The state is destroyed with the last session. */
  int (*create)(const opkiln_node* node, void** state, opkiln_error* error);
  void (*destroy)(void* state);
  void* data;
} opkiln_operator;

/* Gives each node that has no kernel yet the first operator of its domain and name. Returns 1, or 0 if a node
 * is left without one; a further call may then bring it. The array is not needed afterwards. */
OPKILN_API int opkiln_register(opkiln_session* session, const opkiln_operator* operators, size_t count,
                               opkiln_error* error);

/* Two ways to give an output, which is a tensor. If one returns 0 or NULL the run fails, and says why. */

/* Copies `value`, strings too. Within `shape` it reads only the type and the shape. */
OPKILN_API int opkiln_set_output(opkiln_call* call, size_t index, const opkiln_tensor* value);

/* Returns the memory for `compute` to fill. Not for strings. */
OPKILN_API void* opkiln_make_output(opkiln_call* call, size_t index, int32_t type, int32_t rank,
                                    const int64_t* dims);

#ifdef __cplusplus
}
#endif

#endif /* OPKILN_OPERATORS_H */
