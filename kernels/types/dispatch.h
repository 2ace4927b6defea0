// From an element type known at run time to a template, instantiated for the enabled types alone.
#pragma once

#include "base/failure.h"
#include "types/stored.h"

namespace opkiln {

[[noreturn, gnu::cold]] inline void fail_excluded(ElementType type) {
  fail("this library has no kernel for type %s", name_of(type));
}

// Calls `visit.operator()<kType>()` for the member of kEnabled that equals `type`, or fails.
template <TypeSet kEnabled, class Result = void, class Visitor>
[[gnu::always_inline]] inline Result dispatch_exact(ElementType type, [[maybe_unused]] const Visitor& visit) {
  if constexpr (kEnabled.empty()) {
    fail_excluded(type);
  } else {
    constexpr ElementType kFirst = *kEnabled.begin();
    if (type == kFirst) return visit.template operator()<kFirst>();
    return dispatch_exact<kEnabled - kFirst, Result>(type, visit);
  }
}

constexpr TypeSet stored_as(TypeSet types) {
  TypeSet stored;
  for (ElementType type : types) stored |= stored_as(type);
  return stored;
}

// Calls `visit.operator()<Stored<type>>()`. Types that are stored alike share one instantiation.
template <TypeSet kEnabled, class Result = void, class Visitor>
[[gnu::always_inline]] inline Result dispatch(ElementType type, const Visitor& visit) {
  if (!kEnabled.contains(type)) fail_excluded(type);
  return dispatch_exact<stored_as(kEnabled), Result>(stored_as(type), [&]<ElementType kType>() -> Result {
    return visit.template operator()<Stored<kType>>();
  });
}

}  // namespace opkiln
