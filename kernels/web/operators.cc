// The addresses of the callbacks in opkiln.operators.mjs, which JavaScript cannot take itself.
#include "include/opkiln_operators.h"
#include "os/javascript.h"

extern "C" {

OPKILN_FROM_JAVASCRIPT("compute") opkiln_callback opkiln_compute;
OPKILN_FROM_JAVASCRIPT("create")
int opkiln_create(const opkiln_node* node, void** state, opkiln_error* error);

opkiln_callback* opkiln_compute_hook() { return opkiln_compute; }
decltype(opkiln_operator::create) opkiln_create_hook() { return opkiln_create; }
}
