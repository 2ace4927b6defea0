// Releases. Once one is added, only whether it is retired can change.
#pragma once

#include "storage/debug_files.h"
#include "storage/products.h"

namespace opkiln::storage {

struct ReleaseRecord {
  Id id = 0;
  std::string name;
  int64_t revision = 0;
  int64_t created_at = 0;
  bool retired = false;
  std::string ort_version, request_key, architectures, custom_ops;
};

struct ReleaseExports {
  int optimization = 0;
  std::string config, ort_header, opkiln_header, selection;
};

struct BundleRecord {
  std::string target;
  std::string archive;  // A blob.
  int64_t size = 0;
  int64_t library_bytes = 0;
  std::string manifest;
  bool is_twin = false;
  int64_t drop_in_bytes = 0;
  DebugFiles debug_files;  // Only for adding it.
};

// The product's stored bytes with those of a release.
Footprint with_release(Database& db, Id product, const std::vector<MemberRecord>& members,
                       const std::vector<BundleRecord>& bundles);

// Of the product at the revision in its record. Of `wanted`, only the texts count.
ReleaseRecord add_release(Database& db, const ProductRecord& product, const ReleaseRecord& wanted,
                          const std::vector<MemberRecord>& members, const ReleaseExports& exports,
                          const std::vector<BundleRecord>& bundles);
void retire_release(Database& db, Id release);

std::vector<ReleaseRecord> list_releases(Database& db, Id product);  // The oldest first.
std::vector<MemberRecord> release_members(Database& db, Id release);
std::optional<MemberRecord> find_release_member(Database& db, Id release, const std::string& name);
ReleaseExports release_exports(Database& db, Id release);
std::vector<BundleRecord> release_bundles(Database& db, Id release);  // Without the twin.
std::optional<BundleRecord> release_twin(Database& db, Id release);

}  // namespace opkiln::storage
