// All that an operator's source needs. docs/adding-a-kernel.md shows its use.
#pragma once

#include "runtime/context.h"
#include "types/dispatch.h"
#include "types/record.h"
#include "types/selected.h"

// Defines the kernel that the Declaration `k<name>` declares. The rest is its function, void(Context&).
#if defined(OPKILN_DECLARATIONS_ONLY)
#define OPKILN_KERNEL(name, ...)              \
  static_assert(k##name.id == #name);         \
  extern const Declaration name##Declaration; \
  constexpr Declaration name##Declaration = k##name
#else
#define OPKILN_KERNEL(name, ...)                                                                    \
  static_assert(k##name.id == #name);                                                               \
  constexpr auto name##Record = make_record<listed_combinations(k##name, kRules)>(k##name, kRules); \
  extern const Kernel name##Kernel;                                                                 \
  constexpr Kernel name##Kernel = {&name##Record.head, [](Context& context) {                       \
                                     if constexpr (is_kept(k##name, kRules)) __VA_ARGS__(context);  \
                                   }}
#endif
