-- A catalog of version 2 with each form that it alone had, and its blobs. The bundle is a stand-in.
BEGIN TRANSACTION;
CREATE TABLE builds ( key TEXT NOT NULL UNIQUE, target TEXT NOT NULL, state INTEGER NOT NULL, requested_at INTEGER NOT NULL, used_at INTEGER NOT NULL, archive TEXT NOT NULL, size INTEGER NOT NULL, selection TEXT NOT NULL, library TEXT NOT NULL, log TEXT NOT NULL ) STRICT;
CREATE TABLE facets ( id INTEGER PRIMARY KEY, domain TEXT NOT NULL, op TEXT NOT NULL, type TEXT NOT NULL, UNIQUE (domain, op, type) ) STRICT;
INSERT INTO "facets" VALUES(1,'ai.onnx','Add','float');
INSERT INTO "facets" VALUES(2,'ai.onnx','Add','');
INSERT INTO "facets" VALUES(3,'ai.onnx','','float');
INSERT INTO "facets" VALUES(4,'ai.onnx','','');
INSERT INTO "facets" VALUES(5,'','Add','float');
INSERT INTO "facets" VALUES(6,'','Add','');
INSERT INTO "facets" VALUES(7,'','','float');
INSERT INTO "facets" VALUES(8,'','','');
CREATE TABLE history ( product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE, revision INTEGER NOT NULL, change TEXT NOT NULL, PRIMARY KEY (product, revision) ) STRICT;
CREATE TABLE members ( product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE, name TEXT NOT NULL, model INTEGER NOT NULL REFERENCES models, PRIMARY KEY (product, name) ) STRICT, WITHOUT ROWID;
INSERT INTO "members" VALUES(1,'a?dd.onnx',1);
INSERT INTO "members" VALUES(1,'add.onnx',1);
INSERT INTO "members" VALUES(1,'add.onnx',1);
CREATE TABLE model_usage ( model INTEGER NOT NULL REFERENCES models ON DELETE CASCADE, signature INTEGER NOT NULL REFERENCES signatures, nodes INTEGER NOT NULL, node_names TEXT NOT NULL, PRIMARY KEY (model, signature) ) STRICT, WITHOUT ROWID;
INSERT INTO "model_usage" VALUES(1,1,1,'y
');
INSERT INTO "model_usage" VALUES(1,2,1,'y
');
CREATE TABLE models ( id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, size INTEGER NOT NULL, analyzer INTEGER NOT NULL, format INTEGER NOT NULL, global_types INTEGER NOT NULL, all_operators INTEGER NOT NULL, warnings TEXT NOT NULL, last_member_at INTEGER NOT NULL DEFAULT (unixepoch()), context INTEGER AS (format + 256 * (global_types + 1)) STORED ) STRICT;
INSERT INTO "models" VALUES(1,'81dc9b3dcaab2ca7f2a1957325530999b15ce07664a7a360d34feb492e7a570a',81,1,0,-1,0,'',1798880284);
CREATE TABLE product_facets ( product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE, facet INTEGER NOT NULL REFERENCES facets, members INTEGER NOT NULL, nodes INTEGER NOT NULL, PRIMARY KEY (product, facet) ) STRICT, WITHOUT ROWID;
INSERT INTO "product_facets" VALUES(1,1,3,3);
INSERT INTO "product_facets" VALUES(1,2,3,3);
INSERT INTO "product_facets" VALUES(1,3,3,3);
INSERT INTO "product_facets" VALUES(1,4,3,3);
INSERT INTO "product_facets" VALUES(1,5,3,3);
INSERT INTO "product_facets" VALUES(1,6,3,3);
INSERT INTO "product_facets" VALUES(1,7,3,3);
INSERT INTO "product_facets" VALUES(1,8,3,3);
CREATE TABLE product_signatures ( product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE, signature INTEGER NOT NULL REFERENCES signatures, context INTEGER NOT NULL, members INTEGER NOT NULL, first_member TEXT NOT NULL, PRIMARY KEY (product, signature, context) ) STRICT, WITHOUT ROWID;
INSERT INTO "product_signatures" VALUES(1,1,0,3,'a?dd.onnx');
INSERT INTO "product_signatures" VALUES(1,2,0,3,'a?dd.onnx');
CREATE TABLE product_targets ( product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE, target TEXT NOT NULL, budget INTEGER NOT NULL DEFAULT 0, delivered_bytes INTEGER NOT NULL DEFAULT 0, delivered TEXT NOT NULL DEFAULT '', PRIMARY KEY (product, target) ) STRICT;
INSERT INTO "product_targets" VALUES(1,'x86-64-v3',0,9000,'{"key": "k", "target": "x86-64-v3", "bytes": 9000, "kernel_table": "opkiln-kernels-1 1 0\nAdd 7 27 0 0 0 2 -1 0 0 -1 0 0 0\nCast 6 27 0 0 0 4 0 1 2 -1 0 0 1 2 1 0\n"}');
CREATE TABLE products ( id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, revision INTEGER NOT NULL DEFAULT 0 ) STRICT;
INSERT INTO "products" VALUES(1,'camera',2);
CREATE TABLE release_bundles ( release INTEGER NOT NULL REFERENCES releases, target TEXT NOT NULL, archive TEXT NOT NULL, size INTEGER NOT NULL, library_bytes INTEGER NOT NULL, manifest TEXT NOT NULL, PRIMARY KEY (release, target) ) STRICT;
INSERT INTO "release_bundles" VALUES(1,'x86-64-v3','374708fff7719dd5979ec875d56cd2286f6d3cf7ec317a3b25632aab28ec37bb',16,9000,'{"library": {"key": "k", "target": "x86-64-v3", "bytes": 9000, "kernel_table": "opkiln-kernels-1 1 0\nAdd 7 27 0 0 0 2 -1 0 0 -1 0 0 0\nCast 6 27 0 0 0 4 0 1 2 -1 0 0 1 2 1 0\n"}}');
CREATE TABLE release_exports ( release INTEGER PRIMARY KEY REFERENCES releases, optimization INTEGER NOT NULL, config TEXT NOT NULL, ort_header TEXT NOT NULL, opkiln_header TEXT NOT NULL, selection TEXT NOT NULL ) STRICT;
INSERT INTO "release_exports" VALUES(1,2,'ai.onnx;14;Add
','','','opkiln-kernels-1 1 0
Add 7 27 0 0 0 2 -1 0 0 -1 0 0 0
Cast 6 27 0 0 0 4 0 1 2 -1 0 0 1 2 1 0
');
CREATE TABLE release_members ( release INTEGER NOT NULL REFERENCES releases, name TEXT NOT NULL, model INTEGER NOT NULL REFERENCES models, PRIMARY KEY (release, name) ) STRICT, WITHOUT ROWID;
INSERT INTO "release_members" VALUES(1,'a?dd.onnx',1);
INSERT INTO "release_members" VALUES(1,'add.onnx',1);
INSERT INTO "release_members" VALUES(1,'add.onnx',1);
CREATE TABLE releases ( id INTEGER PRIMARY KEY, product INTEGER NOT NULL REFERENCES products, name TEXT NOT NULL, revision INTEGER NOT NULL, created_at INTEGER NOT NULL DEFAULT (unixepoch()), retired INTEGER NOT NULL DEFAULT 0, UNIQUE (product, name) ) STRICT;
INSERT INTO "releases" VALUES(1,1,'1',1,1798880284,0);
CREATE TABLE signature_facets ( signature INTEGER NOT NULL REFERENCES signatures, facet INTEGER NOT NULL REFERENCES facets, PRIMARY KEY (signature, facet) ) STRICT, WITHOUT ROWID;
INSERT INTO "signature_facets" VALUES(1,1);
INSERT INTO "signature_facets" VALUES(1,2);
INSERT INTO "signature_facets" VALUES(1,3);
INSERT INTO "signature_facets" VALUES(1,4);
INSERT INTO "signature_facets" VALUES(1,5);
INSERT INTO "signature_facets" VALUES(1,6);
INSERT INTO "signature_facets" VALUES(1,7);
INSERT INTO "signature_facets" VALUES(1,8);
CREATE TABLE signatures ( id INTEGER PRIMARY KEY, op TEXT NOT NULL, domain TEXT NOT NULL, version INTEGER NOT NULL, inputs TEXT NOT NULL, outputs TEXT NOT NULL, features INTEGER NOT NULL, origin INTEGER NOT NULL, UNIQUE (op, domain, version, inputs, outputs, features, origin) ) STRICT;
INSERT INTO "signatures" VALUES(1,'Add','ai.onnx',14,'float
float
','float
',0,0);
INSERT INTO "signatures" VALUES(2,'FusedConv','com.microsoft',1,'float
float
','float
',0,5);
CREATE TABLE tokens ( digest TEXT NOT NULL UNIQUE, name TEXT NOT NULL, rights INTEGER NOT NULL, products TEXT NOT NULL, created_at INTEGER NOT NULL DEFAULT (unixepoch()), revoked_at INTEGER NOT NULL DEFAULT 0 ) STRICT;
CREATE INDEX members_by_model ON members (model);
CREATE INDEX builds_by_archive ON builds (archive);
CREATE INDEX release_members_by_model ON release_members (model);
CREATE INDEX release_bundles_by_archive ON release_bundles (archive);
CREATE UNIQUE INDEX valid_tokens ON tokens (name) WHERE revoked_at = 0;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('products',1);
COMMIT;
PRAGMA user_version = 2;
CREATE TEMP TABLE blobs (content BLOB);
INSERT INTO blobs VALUES (X'08083a470a130a01780a01771201791a017922034164643a001201672a0b10014201774a040000803f5a0f0a0178120a0a08080112040a020804620f0a0179120a0a08080112040a02080442040a001011');
INSERT INTO blobs VALUES (X'00000000000000000000000000000000');
