// Where the runtime calls custom/, which only the libraries of products with custom operators link.
#pragma once

namespace opkiln {

#if defined(OPKILN_CUSTOM_OPERATORS)
inline constexpr bool kHasCustomOperators = true;
#else
inline constexpr bool kHasCustomOperators = false;
#endif

struct CustomNodes;
struct Environment;
struct Operation;

// At load, for a node that has no kernel here: gives it one that calls what the app registers later.
void adopt_custom_node(Operation& operation, Environment& environment);

// With the last session of a model. Accepts null.
void destroy_states(CustomNodes* nodes);

}  // namespace opkiln
