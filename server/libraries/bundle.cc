#include "server/libraries/bundle.h"

#include "server/base/messages.h"
#include "support/archive.h"
#include "support/sha256.h"

namespace opkiln {
namespace {

constexpr const char* kCMakeConfig = R"(# Defines opkiln::shared and opkiln::static.
if(TARGET opkiln::shared)
  return()
endif()
get_filename_component(_opkiln_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(opkiln::shared SHARED IMPORTED)
set_target_properties(opkiln::shared PROPERTIES
  IMPORTED_LOCATION "${_opkiln_root}/lib/libopkiln.so"
  INTERFACE_INCLUDE_DIRECTORIES "${_opkiln_root}/include")

add_library(opkiln::static STATIC IMPORTED)
set_target_properties(opkiln::static PROPERTIES
  IMPORTED_LOCATION "${_opkiln_root}/lib/libopkiln.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_opkiln_root}/include"
  INTERFACE_LINK_LIBRARIES "m;-pthread")

unset(_opkiln_root)
)";

constexpr const char* kPkgConfig = R"(prefix=${pcfiledir}/../..

Name: opkiln
Description: ONNX inference, reduced to one product's operators and types
Version: )" OPKILN_VERSION R"(
Cflags: -I${prefix}/include
Libs: -L${prefix}/lib -lopkiln
Libs.private: -lm -pthread
)";

}  // namespace

Bundle compose_bundle(Built built, v1::Manifest manifest) {
  if (built.files.contains("lib/libopkiln.so")) {
    built.files["lib/cmake/opkiln/opkilnConfig.cmake"] = kCMakeConfig;
    built.files["lib/pkgconfig/opkiln.pc"] = kPkgConfig;
  }

  manifest.set_opkiln_version(OPKILN_VERSION);
  *manifest.mutable_library() = std::move(built.library);
  for (const auto& [path, content] : built.files) {
    v1::Manifest::File& file = *manifest.add_files();
    file.set_path(path);
    file.set_digest(sha256(content));
    file.set_size(content.size());
  }
  built.files["manifest.json"] = to_json(manifest);

  Bundle bundle{std::move(manifest), pack(built.files)};
  bundle.digest = sha256(bundle.archive);
  return bundle;
}

}  // namespace opkiln
