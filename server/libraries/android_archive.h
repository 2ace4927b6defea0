// An Android library as Gradle takes it: an .aar with Prefab's metadata, and its POM.
#pragma once

#include <string>

#include "opkiln/v1/builds.pb.h"
#include "server/libraries/sources.h"
#include "server/libraries/target.h"

namespace opkiln {

inline constexpr const char* kAndroidArchive = "lib/opkiln.aar";

// Adds kAndroidArchive to what the recipe of a target with `abis` has made, in place of its Java parts.
void add_android_archive(const Target& target, Files& files);

// Its version is the release's name, or else comes from the build's key.
std::string android_pom(const v1::Manifest& manifest);

}  // namespace opkiln
