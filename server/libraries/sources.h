// The device library's sources, and which of them a build needs.
#pragma once

#include <map>
#include <set>
#include <string>

#include "server/libraries/description.h"
#include "server/libraries/selection.h"

namespace opkiln {

// Relative path -> content.
using Files = std::map<std::string, std::string>;
using SourceSet = std::set<std::string>;

// All that compiles read besides the toolchain's own headers: kernels/ and the third-party headers.
const Files& kernel_sources();

// `roots`, and each x.cc whose x.h they include, directly or not.
SourceSet sources_for(const SourceSet& roots);

// Directly or not.
std::set<std::string> files_included_by(const SourceSet& sources);

// The description's part that a source belongs to, or nothing for one that a format names.
std::string part_of(const std::string& source);

// What each thing that is linked is made of, besides its format's `os_sources`.
struct BuildSources {
  explicit BuildSources(const Selection& selection);

  SourceSet runtime;         // What a library needs whichever kernels it has.
  SourceSet core;            // With the kernels and the fast paths.
  SourceSet c_api, drop_in;  // Each is linked with the core, and has none of its files.
  SourceSet java, runner;    // Each is linked against the library.
};

// The headers of a library's API, by their paths in a bundle, and their functions.
Files api_headers(const Selection& selection);
Words api_functions(const Selection& selection);
// Those, as the module-definition file of opkiln.dll.
std::string module_definition(const Selection& selection);

}  // namespace opkiln
