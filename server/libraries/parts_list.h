// What of other projects is in a bundle, for people and for their tools.
#pragma once

#include <string>

#include "opkiln/v1/builds.pb.h"
#include "server/libraries/sources.h"
#include "server/libraries/target.h"

namespace opkiln {

// Lists in `library` the projects that are compiled or linked into it, and adds licenses/ to its files. A
// source bundle has no `target`.
void add_components(const Selection& selection, const Target* target, v1::Library& library, Files& files);

// CycloneDX 1.6, of the manifest's library and files. Equal manifests give equal text.
std::string bill_of_materials(const v1::Manifest& manifest);

}  // namespace opkiln
