#include "server/libraries/bundle.h"

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/libraries/android_archive.h"
#include "server/libraries/parts_list.h"
#include "server/libraries/symbols.h"
#include "support/archive.h"
#include "support/sha256.h"

namespace opkiln {
namespace {

constexpr const char* kPartsList = "sbom.cdx.json";

constexpr const char* kPkgConfig = R"(prefix=${pcfiledir}/../..

Name: opkiln
Description: ONNX inference, reduced to one product's operators and types
Version: )" OPKILN_VERSION R"(
Cflags: -I${prefix}/include
Libs: -L${prefix}/lib -lopkiln
Libs.private: )";

}  // namespace

Bundle stored_bundle(const storage::Store& store, const storage::BundleRecord& record,
                     const std::string& release, const Abandoned& abandoned) {
  if (const auto state = store.blobs().check(record.archive, abandoned);
      state != storage::BlobState::kSound) {
    refuse(Error::Kind::kInternal, "blob {} of {} is {} on the server; a backup has it", record.archive,
           release, name_of(state));
  }
  return {from_json<v1::Manifest>(record.manifest), read_file(store.blobs().path(record.archive)),
          record.archive};
}

Bundle with_symbols(const storage::Store& store, Bundle bundle, const std::string& release,
                    std::time_t time) {
  if (bundle.manifest.library().debug_files().empty())
    refuse(Error::Kind::kNotFound, "{} has no symbols, as opkiln {} made it", release,
           bundle.manifest.opkiln_version());
  auto symbols = read_symbols(store, bundle.manifest.library());
  if (!symbols)
    refuse(Error::Kind::kInternal,
           "the symbols of {} are missing or damaged on the server; a backup has them", release);
  Files files = unpack(bundle.archive);
  add_symbols(std::move(*symbols), files);
  bundle.archive = pack(files, time);
  bundle.digest = sha256(bundle.archive);
  return bundle;
}

Bundle compose_bundle(Built built, v1::Manifest manifest, std::time_t time) {
  manifest.set_opkiln_version(OPKILN_VERSION);
  *manifest.mutable_library() = std::move(built.library);
  if (built.files.contains("lib/libopkiln.a")) {
    const bool windows = built.files.contains("bin/opkiln.dll");
    built.files["lib/cmake/opkiln/opkilnConfig.cmake"] = kernel_sources().at("cmake/package_config.cmake");
    built.files["lib/pkgconfig/opkiln.pc"] =
        kPkgConfig + std::string(windows ? "-lucrt\n" : "-lm -pthread\n");
  }
  if (built.files.contains(kAndroidArchive)) built.files["lib/opkiln.pom"] = android_pom(manifest);

  const auto list = [&](const std::string& path, const std::string& content) {
    v1::Manifest::File& file = *manifest.add_files();
    file.set_path(path);
    file.set_digest(sha256(content));
    file.set_size(content.size());
  };
  for (const auto& [path, content] : built.files) list(path, content);
  list(kPartsList, built.files[kPartsList] = bill_of_materials(manifest));
  built.files["manifest.json"] = to_json(manifest);
  add_symbols(std::move(built.symbols), built.files);

  Bundle bundle{std::move(manifest), pack(built.files, time)};
  bundle.digest = sha256(bundle.archive);
  return bundle;
}

}  // namespace opkiln
