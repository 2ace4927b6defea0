// Usage on its way into the catalog and out.
#pragma once

#include <set>

#include "server/libraries/custom_ops.h"
#include "server/ort/members.h"  // IWYU pragma: export
#include "storage/products.h"
#include "storage/rollups.h"

namespace opkiln {

// As `analyze`, with all text made fit for the catalog, the API and a terminal.
Usage analyze_file(std::string_view name, std::string_view content, const Allowance& allowance);

// Whether no library of ours can serve it.
bool is_obstacle(const Usage& usage, const CustomOps& custom = {});

storage::NewModel to_stored(const std::string& digest, uint64_t size, const Usage& usage);
storage::Id store_usage(storage::Database& db, const std::string& digest, uint64_t size, const Usage& usage);

// With what the model's own record says, and only these rows.
Usage usage_from(const storage::ModelRecord& model, std::vector<storage::UsageRecord> rows);
// All but the interface, which only the gate asks for.
Usage load_usage(storage::Database& db, const storage::ModelRecord& model);
std::vector<Port> load_interface(storage::Database& db, const storage::ModelRecord& model);
std::vector<ExternalFile> load_external_files(storage::Database& db, const storage::ModelRecord& model);

// Each member with all its rows.
std::vector<MemberUsage> load_members(storage::Database& db,
                                      const std::vector<storage::ProductRecord>& products);

std::vector<MemberUsage> load_members(storage::Database& db, const std::string& product,
                                      const std::vector<storage::MemberRecord>& records);

// The members that use some operators, with only those rows.
std::vector<MemberUsage> load_operators(storage::Database& db,
                                        const std::vector<storage::ProductRecord>& products,
                                        const std::set<std::string>& operators);

// The types by which a row is found: its arguments', those inside containers, and "*" where it is open.
std::vector<std::string> types_in(const UsageRow& row);

// Whether the member says the row itself, unlike a pattern or what ONNX Runtime may make of its nodes.
bool is_stated(Origin origin);

}  // namespace opkiln
