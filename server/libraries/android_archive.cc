#include "server/libraries/android_archive.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/archive.h"

namespace opkiln {
namespace {

constexpr std::string_view kManifest = R"(<?xml version="1.0" encoding="utf-8"?>
<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="dev.opkiln">
  <uses-sdk android:minSdkVersion="{}" />
</manifest>
)";

constexpr std::string_view kPom = R"(<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>dev.opkiln</groupId>
  <artifactId>{}</artifactId>
  <version>{}</version>
  <packaging>aar</packaging>
  <description>ONNX inference, reduced to one product's operators and types</description>
</project>
)";

// Takes the files below `folder` out of `files`.
Files extract_folder(Files& files, const std::string& folder) {
  Files taken;
  for (auto file = files.lower_bound(folder); file != files.end() && file->first.starts_with(folder);) {
    taken[file->first.substr(folder.size())] = std::move(file->second);
    file = files.erase(file);
  }
  return taken;
}

}  // namespace

void add_android_archive(const Target& target, Files& files) {
  const std::string module = "prefab/modules/opkiln/";
  Files archive = {{"AndroidManifest.xml", fmt::format(kManifest, kAndroidApiLevel)},
                   {"R.txt", ""},
                   {"classes.jar", zip(extract_folder(files, "classes/"))},
                   {"proguard.txt", kernel_sources().at("java/proguard.txt")},
                   {"prefab/prefab.json", R"({"schema_version": 2, "name": "opkiln", "dependencies": []})"},
                   {module + "module.json", R"({"export_libraries": [], "android": {}})"}};
  for (const auto& [path, content] : files) {
    if (path.starts_with("licenses/")) archive[path] = content;
    if (path == "include/opkiln.h" || path == "include/opkiln_operators.h") archive[module + path] = content;
  }
  for (const Target& slice : target.abis) {
    const std::string& abi = slice.android.abi;
    const std::string prefab = fmt::format("{}libs/android.{}/", module, abi);
    const std::string& library = files.at(abi + "/lib/libopkiln.so");
    archive["jni/" + abi + "/libopkiln.so"] = library;
    archive["jni/" + abi + "/libopkiln_jni.so"] = files.extract(abi + "/lib/libopkiln_jni.so").mapped();
    // An app that links it gets both copies. Gradle takes two files of equal content for one.
    archive[prefab + "libopkiln.so"] = library;
    archive[prefab + "abi.json"] =
        fmt::format(R"({{"abi": "{}", "api": {}, "ndk": {}, "stl": "none", "static": false}})", abi,
                    kAndroidApiLevel, slice.android.ndk_version);
  }
  files[kAndroidArchive] = zip(archive);
}

std::string android_pom(const v1::Manifest& manifest) {
  // Of the characters of a name, only '+' is not Maven's.
  std::string artifact = manifest.product().empty() ? "all-kernels" : manifest.product();
  std::replace(artifact.begin(), artifact.end(), '+', '-');
  return fmt::format(
      kPom, artifact,
      manifest.release().empty() ? fmt::format("0-{:.12}", manifest.library().key()) : manifest.release());
}

}  // namespace opkiln
