// Which of the device library's sources a build needs.
#pragma once

#include <set>
#include <string>

#include "server/libraries/recipe.h"

namespace opkiln {

using SourceSet = std::set<std::string>;

// `roots`, and each x.cc whose x.h they include, directly or not.
SourceSet sources_for(const SourceSet& roots);

// What a library needs whichever kernels it has.
SourceSet runtime_sources(const Selection& selection);

SourceSet library_sources(const Selection& selection);
SourceSet runner_sources();
// Of libonnxruntime.so, besides the library's.
SourceSet drop_in_sources();

// The third parties' notice and licence, by their paths in a bundle.
Files licences();

}  // namespace opkiln
