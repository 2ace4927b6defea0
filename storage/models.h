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
  int64_t global_types = -1;
  bool all_operators = false;
  Lines warnings;
  std::string whole_digest;  // Empty unless this is an outline, which stands for that file.
  int64_t whole_size = 0;
};

struct UsageRecord {
  std::string domain, op;
  int version = 0;
  Lines inputs, outputs;
  int64_t features = 0;
  int origin = 0;
  int64_t nodes = 0;
  Lines node_names;
};

// A row to store, with how queries are to count it. That must follow from its signature alone.
struct NewUsage {
  UsageRecord record;
  bool counted = true;
  Lines types;
};

struct NewModel {
  ModelRecord record;
  std::vector<NewUsage> usage;
};

// The columns of UsageRecord, from `model_usage u JOIN signatures s`.
inline constexpr const char* kUsageColumns =
    "s.domain, s.op, s.version, s.inputs, s.outputs, s.features, s.origin, u.nodes, u.node_names";

std::optional<ModelRecord> find_model(Database& db, const std::string& digest);
// Whether one of the products has it as a member, or in a release.
bool holds_model(Database& db, const Lines& products, Id model);
std::vector<UsageRecord> model_usage(Database& db, Id model);

// Stores what the row has in common with other models' rows. `put_model` does so for those that need it.
Id intern_signature(Database& db, const NewUsage& usage);

// Adds the model, or replaces the analysis of the one with its digest, in all products that hold it.
Id put_model(Database& db, const ModelRecord& model, const std::vector<NewUsage>& usage);
inline Id put_model(Database& db, const NewModel& model) { return put_model(db, model.record, model.usage); }

// Lets the model's usage stand for a newer analyser's, with a further warning.
void keep_analysis(Database& db, Id model, int analyzer, const std::string& warning);

// Digests.
Lines models_analyzed_otherwise(Database& db, int analyzer);
Lines members_analyzed_otherwise(Database& db, int analyzer, const Ids& products);

// A model or a build that only takes up room.
struct Unused {
  std::string key;   // A model's digest or a build's key.
  std::string blob;  // Empty if it has none.
  int64_t size = 0;
  int64_t since = 0;
  bool is_build = false;
};

// Those that no product or release holds, and that have not been a member after that time.
std::vector<Unused> unused_models(Database& db, int64_t since);
// False, and nothing happens, unless it is still one of those.
bool remove_unused_model(Database& db, const std::string& digest, int64_t since);

}  // namespace opkiln::storage
