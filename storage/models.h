// Analysed files and their usage. The numbers in these records are the caller's to give a meaning.
#pragma once

#include "storage/database.h"

namespace opkiln::storage {

struct ModelRecord {
  Id id = 0;
  std::string digest;
  int64_t size = 0;
  int analyzer = 0;
  int format = 0;
  bool ships = false;  // It goes to devices, unlike a config or a pin.
  int64_t global_types = -1;
  bool all_operators = false;
  Lines warnings;
  std::string whole_digest;  // Empty unless this is an outline, which stands for that file.
  int64_t whole_size = 0;
  int ir_version = 0, onnx_opset = 0, ml_opset = 0;  // 0 where it has none.
  int64_t extras = 0;
  int64_t largest_tensor = 0;
  bool is_obstacle = false;  // No library can serve it.

  // As users know the file.
  const std::string& shown_digest() const { return whole_digest.empty() ? digest : whole_digest; }
  int64_t shown_size() const { return whole_digest.empty() ? size : whole_size; }
};

// The columns of ModelRecord.
inline constexpr const char* kModelColumns = R"(
    models.id, digest, size, analyzer, format, ships, global_types, all_operators, warnings, whole_digest,
    whole_size, ir_version, onnx_opset, ml_opset, extras, largest_tensor, is_obstacle)";

// What a row of usage has in common with other models' rows.
struct Signature {
  std::string domain, op;
  Numbers versions;  // One, but a config can name an operator in many.
  Lines inputs, outputs;
  int opset = 0, pattern = 0;
  int64_t features = 0;
  int origin = 0;
  Lines attributes;

  auto operator<=>(const Signature&) const = default;
};

struct UsageRecord {
  Signature signature;
  int64_t nodes = 0;
  Lines node_names;
};

// The columns of UsageRecord, from `model_usage u JOIN signatures s`.
inline constexpr const char* kUsageColumns = R"(
    s.domain, s.op, s.versions, s.inputs, s.outputs, s.opset, s.pattern, s.features, s.origin, s.attributes,
    u.nodes, u.node_names)";

// A row to store, with how queries are to count it. That must follow from its signature alone.
struct NewUsage {
  UsageRecord record;
  bool counted = true;
  Lines types;
};

struct DemandRecord {
  int kind = 0;
  std::string domain, op;
  int version = 0;
  std::string what;
  int revision = 0;
  Lines node_names;
};

// An input or an output of a model.
struct PortRecord {
  int role = 0;
  std::string name, type;
  bool has_shape = false;
  Numbers shape;
};

// A file that a model names for its weights.
struct LocationRecord {
  std::string location;
  int64_t least_size = 0;
};

struct NewModel {
  ModelRecord record;
  std::vector<NewUsage> usage;
  std::vector<DemandRecord> demands;
  std::vector<PortRecord> ports;
  std::vector<LocationRecord> locations;
};

std::optional<ModelRecord> find_model(Database& db, const std::string& digest);
ModelRecord model_with_id(Database& db, Id model);

std::vector<UsageRecord> model_usage(Database& db, Id model);                         // By signature.
std::vector<UsageRecord> model_usage(Database& db, Id model, const Ids& signatures);  // Only these.
std::vector<DemandRecord> model_demands(Database& db, Id model);
std::vector<PortRecord> model_ports(Database& db, Id model);
std::vector<LocationRecord> model_locations(Database& db, Id model);

// `put_model` does so for those that need it.
Id intern_signature(Database& db, const NewUsage& usage);

// Adds the model, or replaces the analysis of the one with its digest, in all products that hold it.
Id put_model(Database& db, const NewModel& model);

// Lets the model's usage stand for a newer analyser's, with a further warning.
void keep_analysis(Database& db, Id model, int analyzer, bool is_obstacle, const std::string& warning);

// Digests.
Lines models_analyzed_otherwise(Database& db, int analyzer);
Lines members_analyzed_otherwise(Database& db, int analyzer, const Ids& products);
Lines released_models_analyzed_otherwise(Database& db, int analyzer, Id product);

// Something that only takes up room.
struct Unused {
  enum class Kind : uint8_t { kModel, kWeights, kBuild };

  std::string key;   // A model's digest, or the key of a set of weights or of a build.
  int64_t size = 0;  // Of the blobs that would go with it.
  int64_t since = 0;
  Kind kind = Kind::kModel;
};

// Those that no product or release holds, and that have not been a member after that time.
std::vector<Unused> unused_models(Database& db, int64_t since);
// Gives the blobs that it named. Nothing happens unless it is still one of those.
std::optional<Lines> remove_unused_model(Database& db, const std::string& digest, int64_t since);

}  // namespace opkiln::storage
