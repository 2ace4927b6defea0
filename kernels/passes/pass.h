// A pass changes the newest stretch of a plan, which is right with it and without it.
#pragma once

#include "runtime/context.h"
#include "runtime/plan.h"

// Defines the pass of a file's name. The function is a void(Plan&), and pipeline.cc says when it
// runs. `title` and `needs` are as for a pattern; see patterns/match.h.
#define OPKILN_PASS(name, title, needs, ...) \
  void name##_pass(Plan& plan) { __VA_ARGS__(plan); }
