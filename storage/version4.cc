#include "storage/version4.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <sstream>

#include "storage/selection.pb.h"
#include "support/text.h"

namespace opkiln::storage {
namespace {

constexpr const char* kSchema = R"(
ALTER TABLE models ADD ships INTEGER NOT NULL DEFAULT 0;  -- It goes to devices, unlike a config or a pin.
ALTER TABLE models ADD ir_version INTEGER NOT NULL DEFAULT 0;
ALTER TABLE models ADD onnx_opset INTEGER NOT NULL DEFAULT 0;
ALTER TABLE models ADD ml_opset INTEGER NOT NULL DEFAULT 0;
ALTER TABLE models ADD extras INTEGER NOT NULL DEFAULT 0;  -- A bit set.
ALTER TABLE models ADD largest_tensor INTEGER NOT NULL DEFAULT 0;  -- In elements.
ALTER TABLE models ADD is_obstacle INTEGER NOT NULL DEFAULT 0;  -- No library can serve it.
CREATE INDEX obstacles ON models (id) WHERE is_obstacle;

-- It takes the place of `signatures`.
CREATE TABLE new_signatures (
  id INTEGER PRIMARY KEY,
  op TEXT NOT NULL,
  domain TEXT NOT NULL,
  versions TEXT NOT NULL,  -- A JSON array: one, but a config can name an operator in many.
  inputs TEXT NOT NULL,
  outputs TEXT NOT NULL,
  opset INTEGER NOT NULL,
  pattern INTEGER NOT NULL,
  features INTEGER NOT NULL,  -- A bit set.
  origin INTEGER NOT NULL,
  attributes TEXT NOT NULL,
  UNIQUE (op, domain, versions, inputs, outputs, opset, pattern, features, origin, attributes)
) STRICT;

-- What a model asks of a library beyond kernels, types and features.
CREATE TABLE model_demands (
  model INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
  position INTEGER NOT NULL,
  kind INTEGER NOT NULL,
  domain TEXT NOT NULL,
  op TEXT NOT NULL,
  version INTEGER NOT NULL,
  what TEXT NOT NULL,
  revision INTEGER NOT NULL,
  node_names TEXT NOT NULL,
  PRIMARY KEY (model, position)
) STRICT, WITHOUT ROWID;

-- A model's inputs and outputs.
CREATE TABLE model_ports (
  model INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
  position INTEGER NOT NULL,
  role INTEGER NOT NULL,
  name TEXT NOT NULL,
  type TEXT NOT NULL,
  shape TEXT,  -- A JSON array, with -1 for an open size. NULL if the rank is open.
  PRIMARY KEY (model, position)
) STRICT, WITHOUT ROWID;

-- The files that a model names for its weights.
CREATE TABLE model_locations (
  model INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
  location TEXT NOT NULL,
  least_size INTEGER NOT NULL,
  PRIMARY KEY (model, location)
) STRICT, WITHOUT ROWID;

-- The files that came with a member. One model may have other weights in each.
CREATE TABLE weights (
  id INTEGER PRIMARY KEY,
  key TEXT NOT NULL UNIQUE,  -- A digest of its rows in weight_files.
  last_member_at INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;

CREATE TABLE weight_files (
  weights INTEGER NOT NULL REFERENCES weights ON DELETE CASCADE,
  location TEXT NOT NULL,
  digest TEXT NOT NULL,  -- A blob, unless it was withheld.
  size INTEGER NOT NULL,
  withheld INTEGER NOT NULL,
  PRIMARY KEY (weights, location)
) STRICT, WITHOUT ROWID;
CREATE INDEX weight_files_by_digest ON weight_files (digest);

ALTER TABLE members ADD weights INTEGER REFERENCES weights;
ALTER TABLE release_members ADD weights INTEGER REFERENCES weights;
CREATE INDEX members_by_weights ON members (weights) WHERE weights NOT NULL;
CREATE INDEX release_members_by_weights ON release_members (weights) WHERE weights NOT NULL;

-- The third rollup, so that a quota or a budget need not visit members. Measure 0 is what the server stores
-- for members and releases, and 1 what the members ship. `products` has the sums of their sizes.
CREATE TABLE product_files (
  product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE,
  measure INTEGER NOT NULL,
  digest TEXT NOT NULL,
  size INTEGER NOT NULL,
  holders INTEGER NOT NULL,
  PRIMARY KEY (product, measure, digest, size)
) STRICT, WITHOUT ROWID;

ALTER TABLE products ADD stored_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE products ADD shipped_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE products ADD models_budget INTEGER NOT NULL DEFAULT 0;
ALTER TABLE products ADD architectures TEXT NOT NULL DEFAULT '';  -- With commas. None means all.
ALTER TABLE releases ADD architectures TEXT NOT NULL DEFAULT '';
ALTER TABLE products ADD custom_ops TEXT NOT NULL DEFAULT '';  -- With commas.
ALTER TABLE releases ADD custom_ops TEXT NOT NULL DEFAULT '';
ALTER TABLE product_targets ADD delivered_drop_in_bytes INTEGER NOT NULL DEFAULT 0;
ALTER TABLE release_bundles ADD drop_in_bytes INTEGER NOT NULL DEFAULT 0;
-- It comes from a backup, and may have been revoked since.
ALTER TABLE tokens ADD is_suspended INTEGER NOT NULL DEFAULT 0;
ALTER TABLE tokens ADD expires_at INTEGER NOT NULL DEFAULT 0;  -- 0 means never.

-- The symbols of a build's libraries, or of a release's.
CREATE TABLE debug_files (
  build_id TEXT NOT NULL,
  digest TEXT NOT NULL,  -- A blob.
  size INTEGER NOT NULL,
  build TEXT REFERENCES builds (key) ON DELETE CASCADE,
  release INTEGER REFERENCES releases,
  CHECK ((build IS NULL) <> (release IS NULL))
) STRICT;
CREATE INDEX debug_files_by_build_id ON debug_files (build_id);
CREATE INDEX debug_files_by_digest ON debug_files (digest);
CREATE INDEX debug_files_by_build ON debug_files (build);

DROP INDEX product_signatures_by_signature;
CREATE INDEX product_signatures_by_signature ON product_signatures (signature, context, product, first_member);

-- What product_files must hold.
CREATE VIEW product_files_afresh (product, measure, digest, size, holders) AS
WITH kept AS (SELECT product, model, weights FROM members
              UNION ALL SELECT product, model, weights FROM release_members JOIN releases r ON r.id = release)
SELECT *, count(*) FROM (
  SELECT product, 0 AS measure, digest, size FROM kept JOIN models ON id = model
  UNION ALL SELECT product, 0, digest, size FROM kept JOIN weight_files USING (weights) WHERE NOT withheld
  UNION ALL SELECT product, 0, archive, size FROM release_bundles JOIN releases r ON r.id = release
  UNION ALL SELECT product, 0, digest, size FROM debug_files JOIN releases r ON r.id = release
  UNION ALL SELECT product, 1, iif(whole_digest = '', digest, whole_digest), iif(whole_digest = '', size, whole_size)
    FROM members JOIN models ON id = model WHERE ships
  UNION ALL SELECT product, 1, f.digest, f.size
    FROM members JOIN weight_files f USING (weights) JOIN models ON id = model WHERE ships)
GROUP BY 1, 2, 3, 4;
)";

// Version 3 had no place for some facts but rows of usage, with these origins: 100 for the IR version, 101
// for an imported opset, 102 for a demand and 103 for the extras. 104 was a config's row whose last output
// lists its versions. `features` held the pattern from bit 24 on, and the opset from bit 32 on. Version 2
// stored what ONNX Runtime makes of a node, with the origins 1, 5 and 6. That is now derived.
constexpr const char* kUsage = R"(
CREATE TEMP VIEW facts AS SELECT * FROM signatures CROSS JOIN model_usage ON signature = id;
UPDATE models SET ships = format IN (0, 1);
UPDATE models SET ir_version = version FROM facts WHERE model = models.id AND origin = 100;
UPDATE models SET onnx_opset = version FROM facts WHERE model = models.id AND origin = 101 AND domain = 'ai.onnx';
UPDATE models SET ml_opset = version FROM facts WHERE model = models.id AND origin = 101 AND domain = 'ai.onnx.ml';
UPDATE models SET extras = features FROM facts WHERE model = models.id AND origin = 103;
INSERT INTO model_demands
  SELECT model, signature, features & 255, domain, substr(inputs, 1, instr(inputs, char(10)) - 1), version,
         rtrim(substr(inputs, instr(inputs, char(10)) + 1), char(10)), features >> 8, node_names
  FROM facts WHERE origin = 102;
DROP VIEW facts;

INSERT INTO new_signatures
  SELECT id, op, domain, json_array(version), inputs, outputs, features >> 32, features >> 24 & 255,
         features & 0xFFFFFF, origin, ''
  FROM signatures WHERE origin IN (0, 2, 3, 4, 7);
INSERT INTO new_signatures
  SELECT id, op, domain, '[' || substr(all_but_newline, length(real_outputs) + 1) || ']', inputs, real_outputs,
         0, 0, features & 0xFFFFFF, 3, ''
  FROM (SELECT *, rtrim(all_but_newline, '0123456789,') AS real_outputs
        FROM (SELECT *, substr(outputs, 1, length(outputs) - 1) AS all_but_newline FROM signatures
              WHERE origin = 104));
-- Version 2 did not store the model's opset, which is at least the operator's version.
UPDATE OR IGNORE new_signatures SET opset = json_extract(versions, '$[0]')
  WHERE opset = 0 AND origin = 0 AND domain = 'ai.onnx';

CREATE TEMP TABLE gone AS SELECT id FROM signatures EXCEPT SELECT id FROM new_signatures;
DELETE FROM model_usage WHERE signature IN gone;
DELETE FROM product_signatures WHERE signature IN gone;
DROP TABLE gone;
DROP TABLE signatures;
ALTER TABLE new_signatures RENAME TO signatures;
)";

constexpr const char* kBytes = R"(
INSERT INTO product_files SELECT * FROM product_files_afresh;
UPDATE products SET (stored_bytes, shipped_bytes) = (
  SELECT coalesce(sum(size) FILTER (WHERE measure = 0), 0), coalesce(sum(size) FILTER (WHERE measure = 1), 0)
  FROM product_files WHERE product = id);
UPDATE product_targets SET delivered_drop_in_bytes = coalesce(json_extract(delivered, '$.drop_in_bytes'), 0)
  WHERE delivered <> '';
UPDATE release_bundles SET drop_in_bytes = coalesce(json_extract(manifest, '$.library.drop_in_bytes'), 0);
)";

// A kernel table was text. After the heading came a line for each kernel: id, versions, features, three times
// (index, is output, types, served types), and the combinations with their count first. Its first form had no
// revision, omitted nothing, and served only the selected types.
std::string as_stored_selection(const std::string& table) {
  constexpr int kArguments = 3;
  std::istringstream in(table);
  const auto number = [&in] {
    int64_t value = 0;
    if (!(in >> value)) throw std::runtime_error("a stored kernel table is damaged");
    return value;
  };
  std::string word;
  in >> word;
  const bool is_first_form = word == "opkiln-kernels-1";
  StoredSelection selection;
  selection.set_reads_onnx(number() != 0);
  selection.set_reads_ort(number() != 0);
  selection.set_revision(is_first_form ? 0 : number());
  selection.set_omitted_extras(is_first_form ? 0 : number());
  while (in >> word) {
    StoredSelection::Kernel& kernel = *selection.add_kernels();
    kernel.set_id(word);
    kernel.set_first_version(number());
    kernel.set_last_version(number());
    kernel.set_features(number());
    for (int i = 0; i < kArguments; ++i) {
      StoredSelection::Argument& argument = *kernel.add_arguments();
      argument.set_index(number());
      argument.set_is_output(number() != 0);
      argument.set_types(number());
      argument.set_served_types(is_first_form ? argument.types() : number());
    }
    for (int64_t count = number(); count > 0; --count) {
      StoredSelection::Combination& combination = *kernel.add_combinations();
      for (int i = 0; i < kArguments; ++i) combination.add_types(number());
    }
  }
  return absl::Base64Escape(selection.SerializeAsString());
}

// `path` leads to the table within a column of JSON.
void convert_kernel_tables(Database& db, std::string_view table, std::string_view column,
                           std::string_view path = "") {
  struct Row {
    Id id;
    std::string text;
  };
  const std::string old_text =
      path.empty() ? std::string(column) : fmt::format("json_extract(nullif({}, ''), '{}')", column, path);
  const std::string new_value = path.empty() ? "?" : fmt::format("json_set({}, '{}', ?)", column, path);
  for (const auto& [id, text] : db.rows<Row>(
           fmt::format("SELECT rowid, {0} FROM {1} WHERE {0} GLOB 'opkiln-kernels-[12] *'", old_text, table)))
    db.run(fmt::format("UPDATE {} SET {} = {} WHERE rowid = ?", table, column, new_value),
           as_stored_selection(text), id);
}

// Version 2 took names that cannot be typed. Each becomes what was shown for it, with a number if that is
// taken. Returns whether there was any.
bool make_names_printable(Database& db, std::string_view table, std::string_view owner) {
  struct Member {
    Id owner;
    std::string name;
  };
  const std::string rename =
      fmt::format("UPDATE OR IGNORE {} SET name = ? WHERE {} = ? AND name = ? RETURNING 1", table, owner);
  std::vector<Member> members = db.rows<Member>(fmt::format("SELECT {}, name FROM {}", owner, table));
  std::erase_if(members, [](const Member& member) { return printable(member.name) == member.name; });
  for (const auto& [id, name] : members) {
    std::string shown = printable(name);
    for (int number = 2; !db.row<bool>(rename, shown, id, name); ++number)
      shown = fmt::format("{} ({})", printable(name), number);
  }
  return !members.empty();
}

constexpr const char* kFirstMembers = R"(
UPDATE product_signatures AS sums SET first_member = first.name
FROM (SELECT product, signature, context, min(name) AS name
      FROM members JOIN model_usage USING (model) JOIN models ON id = model GROUP BY 1, 2, 3) AS first
WHERE (sums.product, sums.signature, sums.context) = (first.product, first.signature, first.context);
)";

}  // namespace

void migrate_to_version4(Database& db) {
  for (const char* script : {kSchema, kUsage, kBytes}) db.run_script(script);

  convert_kernel_tables(db, "release_exports", "selection");
  convert_kernel_tables(db, "release_bundles", "manifest", "$.library.kernel_table");
  convert_kernel_tables(db, "product_targets", "delivered", "$.kernel_table");
  convert_kernel_tables(db, "builds", "selection");
  convert_kernel_tables(db, "builds", "library", "$.kernel_table");

  make_names_printable(db, "release_members", "release");
  if (make_names_printable(db, "members", "product")) db.run_script(kFirstMembers);
}

}  // namespace opkiln::storage
