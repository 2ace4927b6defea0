-- A catalog as the release with version 3 wrote it, and its blobs.
BEGIN TRANSACTION;
CREATE TABLE builds ( key TEXT NOT NULL UNIQUE, target TEXT NOT NULL, state INTEGER NOT NULL, requested_at INTEGER NOT NULL, used_at INTEGER NOT NULL, archive TEXT NOT NULL, size INTEGER NOT NULL, selection TEXT NOT NULL, library TEXT NOT NULL, log TEXT NOT NULL ) STRICT;
CREATE TABLE facets ( id INTEGER PRIMARY KEY, domain TEXT NOT NULL, op TEXT NOT NULL, type TEXT NOT NULL, UNIQUE (domain, op, type) ) STRICT;
INSERT INTO "facets" VALUES(1,'ai.onnx','Mul','float');
INSERT INTO "facets" VALUES(2,'ai.onnx','Mul','');
INSERT INTO "facets" VALUES(3,'ai.onnx','','float');
INSERT INTO "facets" VALUES(4,'ai.onnx','','');
INSERT INTO "facets" VALUES(5,'','Mul','float');
INSERT INTO "facets" VALUES(6,'','Mul','');
INSERT INTO "facets" VALUES(7,'','','float');
INSERT INTO "facets" VALUES(8,'','','');
INSERT INTO "facets" VALUES(9,'ai.onnx','Add','float');
INSERT INTO "facets" VALUES(10,'ai.onnx','Add','');
INSERT INTO "facets" VALUES(11,'','Add','float');
INSERT INTO "facets" VALUES(12,'','Add','');
INSERT INTO "facets" VALUES(13,'ai.onnx','Abs','*');
INSERT INTO "facets" VALUES(14,'ai.onnx','Abs','');
INSERT INTO "facets" VALUES(15,'ai.onnx','','*');
INSERT INTO "facets" VALUES(16,'','Abs','*');
INSERT INTO "facets" VALUES(17,'','Abs','');
INSERT INTO "facets" VALUES(18,'','','*');
INSERT INTO "facets" VALUES(19,'ai.onnx','Cast','float');
INSERT INTO "facets" VALUES(20,'ai.onnx','Cast','int32');
INSERT INTO "facets" VALUES(21,'ai.onnx','Cast','');
INSERT INTO "facets" VALUES(22,'ai.onnx','','int32');
INSERT INTO "facets" VALUES(23,'','Cast','float');
INSERT INTO "facets" VALUES(24,'','Cast','int32');
INSERT INTO "facets" VALUES(25,'','Cast','');
INSERT INTO "facets" VALUES(26,'','','int32');
INSERT INTO "facets" VALUES(27,'ai.onnx','Sqrt','double');
INSERT INTO "facets" VALUES(28,'ai.onnx','Sqrt','');
INSERT INTO "facets" VALUES(29,'ai.onnx','','double');
INSERT INTO "facets" VALUES(30,'','Sqrt','double');
INSERT INTO "facets" VALUES(31,'','Sqrt','');
INSERT INTO "facets" VALUES(32,'','','double');
INSERT INTO "facets" VALUES(33,'ai.onnx','Sub','float');
INSERT INTO "facets" VALUES(34,'ai.onnx','Sub','');
INSERT INTO "facets" VALUES(35,'','Sub','float');
INSERT INTO "facets" VALUES(36,'','Sub','');
CREATE TABLE history ( product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE, revision INTEGER NOT NULL, change TEXT NOT NULL, PRIMARY KEY (product, revision) ) STRICT;
INSERT INTO "history" VALUES(1,1,'{
 "revision": 1,
 "attribution": {
  "author": "ci",
  "labels": []
 },
 "items": [
  {
   "action": "add",
   "subject": "add.onnx",
   "detail": "81dc9b3dcaab2ca7f2a1957325530999b15ce07664a7a360d34feb492e7a570a"
  },
  {
   "action": "add",
   "subject": "split.onnx",
   "detail": "171c43b0f70aa951400281694d3b50a22a66e7af81736e97cff71f55910ac1e9"
  },
  {
   "action": "add",
   "subject": "a.config",
   "detail": "aee91ab7ab445229278ccca1305919c1b3068c9942fbea388da62215c6ee4fe9"
  }
 ],
 "time": "2027-01-02T08:58:04Z"
}
');
INSERT INTO "history" VALUES(1,2,'{
 "revision": 2,
 "attribution": {
  "author": "ci",
  "labels": []
 },
 "items": [
  {
   "action": "add",
   "subject": "outline.onnx",
   "detail": "aca56c21a5d08831ee607f7fea250eb9fc0147f3295cec2adeb23d33fd505ed4"
  }
 ],
 "time": "2027-01-02T08:58:04Z"
}
');
INSERT INTO "history" VALUES(1,3,'{
 "revision": 3,
 "attribution": {
  "author": "ci",
  "labels": []
 },
 "items": [
  {
   "action": "release",
   "subject": "1",
   "detail": ""
  }
 ],
 "time": "2027-01-02T08:58:04Z"
}
');
INSERT INTO "history" VALUES(2,1,'{
 "revision": 1,
 "attribution": {
  "author": "ci",
  "labels": []
 },
 "items": [
  {
   "action": "add",
   "subject": "deep.onnx",
   "detail": "ab04f1d4bde98e838851ff97d80bb048071a54be1309b4a497a1574ca09ac6a7"
  }
 ],
 "time": "2027-01-02T08:58:04Z"
}
');
CREATE TABLE members ( product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE, name TEXT NOT NULL, model INTEGER NOT NULL REFERENCES models, PRIMARY KEY (product, name) ) STRICT, WITHOUT ROWID;
INSERT INTO "members" VALUES(1,'split.onnx',1);
INSERT INTO "members" VALUES(1,'add.onnx',2);
INSERT INTO "members" VALUES(1,'a.config',3);
INSERT INTO "members" VALUES(1,'outline.onnx',4);
INSERT INTO "members" VALUES(2,'deep.onnx',5);
CREATE TABLE model_usage ( model INTEGER NOT NULL REFERENCES models ON DELETE CASCADE, signature INTEGER NOT NULL REFERENCES signatures, nodes INTEGER NOT NULL, node_names TEXT NOT NULL, PRIMARY KEY (model, signature) ) STRICT, WITHOUT ROWID;
INSERT INTO "model_usage" VALUES(1,1,1,'y
');
INSERT INTO "model_usage" VALUES(1,2,0,'');
INSERT INTO "model_usage" VALUES(1,3,0,'');
INSERT INTO "model_usage" VALUES(1,4,0,'');
INSERT INTO "model_usage" VALUES(2,2,0,'');
INSERT INTO "model_usage" VALUES(2,3,0,'');
INSERT INTO "model_usage" VALUES(2,5,1,'y
');
INSERT INTO "model_usage" VALUES(3,6,0,'');
INSERT INTO "model_usage" VALUES(3,7,0,'');
INSERT INTO "model_usage" VALUES(3,8,0,'');
INSERT INTO "model_usage" VALUES(4,2,0,'');
INSERT INTO "model_usage" VALUES(4,3,0,'');
INSERT INTO "model_usage" VALUES(4,9,1,'y
');
INSERT INTO "model_usage" VALUES(5,2,0,'');
INSERT INTO "model_usage" VALUES(5,3,0,'');
INSERT INTO "model_usage" VALUES(5,5,1,'y
');
INSERT INTO "model_usage" VALUES(5,10,0,'');
INSERT INTO "model_usage" VALUES(5,11,0,'');
INSERT INTO "model_usage" VALUES(5,12,0,'y
');
INSERT INTO "model_usage" VALUES(5,13,0,'');
CREATE TABLE models ( id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, size INTEGER NOT NULL, analyzer INTEGER NOT NULL, format INTEGER NOT NULL, global_types INTEGER NOT NULL, all_operators INTEGER NOT NULL, warnings TEXT NOT NULL, last_member_at INTEGER NOT NULL DEFAULT (unixepoch()), context INTEGER AS (format + 256 * (global_types + 1)) STORED , whole_digest TEXT NOT NULL DEFAULT '', whole_size INTEGER NOT NULL DEFAULT 0) STRICT;
INSERT INTO "models" VALUES(1,'171c43b0f70aa951400281694d3b50a22a66e7af81736e97cff71f55910ac1e9',127,329495784,0,-1,0,'',1798880284,'',0);
INSERT INTO "models" VALUES(2,'81dc9b3dcaab2ca7f2a1957325530999b15ce07664a7a360d34feb492e7a570a',81,329495784,0,-1,0,'',1798880284,'',0);
INSERT INTO "models" VALUES(3,'aee91ab7ab445229278ccca1305919c1b3068c9942fbea388da62215c6ee4fe9',128,329495784,2,-1,0,'',1798880284,'',0);
INSERT INTO "models" VALUES(4,'e0c5696a75b235bc6362bc7afb3d06c865faebba9b997b0d611f6117ac83db76',174,329495784,0,-1,0,'',1798880284,'aca56c21a5d08831ee607f7fea250eb9fc0147f3295cec2adeb23d33fd505ed4',81);
INSERT INTO "models" VALUES(5,'ab04f1d4bde98e838851ff97d80bb048071a54be1309b4a497a1574ca09ac6a7',242,329495784,0,-1,0,'',1798880284,'',0);
CREATE TABLE product_facets ( product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE, facet INTEGER NOT NULL REFERENCES facets, members INTEGER NOT NULL, nodes INTEGER NOT NULL, PRIMARY KEY (product, facet) ) STRICT, WITHOUT ROWID;
INSERT INTO "product_facets" VALUES(1,1,1,1);
INSERT INTO "product_facets" VALUES(1,2,1,1);
INSERT INTO "product_facets" VALUES(1,3,4,3);
INSERT INTO "product_facets" VALUES(1,4,4,3);
INSERT INTO "product_facets" VALUES(1,5,1,1);
INSERT INTO "product_facets" VALUES(1,6,1,1);
INSERT INTO "product_facets" VALUES(1,7,4,3);
INSERT INTO "product_facets" VALUES(1,8,4,3);
INSERT INTO "product_facets" VALUES(1,9,1,1);
INSERT INTO "product_facets" VALUES(1,10,1,1);
INSERT INTO "product_facets" VALUES(1,11,1,1);
INSERT INTO "product_facets" VALUES(1,12,1,1);
INSERT INTO "product_facets" VALUES(1,13,1,0);
INSERT INTO "product_facets" VALUES(1,14,1,0);
INSERT INTO "product_facets" VALUES(1,15,1,0);
INSERT INTO "product_facets" VALUES(1,16,1,0);
INSERT INTO "product_facets" VALUES(1,17,1,0);
INSERT INTO "product_facets" VALUES(1,18,1,0);
INSERT INTO "product_facets" VALUES(1,19,1,0);
INSERT INTO "product_facets" VALUES(1,20,1,0);
INSERT INTO "product_facets" VALUES(1,21,1,0);
INSERT INTO "product_facets" VALUES(1,22,1,0);
INSERT INTO "product_facets" VALUES(1,23,1,0);
INSERT INTO "product_facets" VALUES(1,24,1,0);
INSERT INTO "product_facets" VALUES(1,25,1,0);
INSERT INTO "product_facets" VALUES(1,26,1,0);
INSERT INTO "product_facets" VALUES(1,27,1,0);
INSERT INTO "product_facets" VALUES(1,28,1,0);
INSERT INTO "product_facets" VALUES(1,29,1,0);
INSERT INTO "product_facets" VALUES(1,30,1,0);
INSERT INTO "product_facets" VALUES(1,31,1,0);
INSERT INTO "product_facets" VALUES(1,32,1,0);
INSERT INTO "product_facets" VALUES(1,33,1,1);
INSERT INTO "product_facets" VALUES(1,34,1,1);
INSERT INTO "product_facets" VALUES(1,35,1,1);
INSERT INTO "product_facets" VALUES(1,36,1,1);
INSERT INTO "product_facets" VALUES(2,3,1,1);
INSERT INTO "product_facets" VALUES(2,4,1,1);
INSERT INTO "product_facets" VALUES(2,7,1,1);
INSERT INTO "product_facets" VALUES(2,8,1,1);
INSERT INTO "product_facets" VALUES(2,9,1,1);
INSERT INTO "product_facets" VALUES(2,10,1,1);
INSERT INTO "product_facets" VALUES(2,11,1,1);
INSERT INTO "product_facets" VALUES(2,12,1,1);
CREATE TABLE product_signatures ( product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE, signature INTEGER NOT NULL REFERENCES signatures, context INTEGER NOT NULL, members INTEGER NOT NULL, first_member TEXT NOT NULL, PRIMARY KEY (product, signature, context) ) STRICT, WITHOUT ROWID;
INSERT INTO "product_signatures" VALUES(1,1,0,1,'split.onnx');
INSERT INTO "product_signatures" VALUES(1,2,0,3,'add.onnx');
INSERT INTO "product_signatures" VALUES(1,3,0,3,'add.onnx');
INSERT INTO "product_signatures" VALUES(1,4,0,1,'split.onnx');
INSERT INTO "product_signatures" VALUES(1,5,0,1,'add.onnx');
INSERT INTO "product_signatures" VALUES(1,6,2,1,'a.config');
INSERT INTO "product_signatures" VALUES(1,7,2,1,'a.config');
INSERT INTO "product_signatures" VALUES(1,8,2,1,'a.config');
INSERT INTO "product_signatures" VALUES(1,9,0,1,'outline.onnx');
INSERT INTO "product_signatures" VALUES(2,2,0,1,'deep.onnx');
INSERT INTO "product_signatures" VALUES(2,3,0,1,'deep.onnx');
INSERT INTO "product_signatures" VALUES(2,5,0,1,'deep.onnx');
INSERT INTO "product_signatures" VALUES(2,10,0,1,'deep.onnx');
INSERT INTO "product_signatures" VALUES(2,11,0,1,'deep.onnx');
INSERT INTO "product_signatures" VALUES(2,12,0,1,'deep.onnx');
INSERT INTO "product_signatures" VALUES(2,13,0,1,'deep.onnx');
CREATE TABLE product_targets ( product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE, target TEXT NOT NULL, budget INTEGER NOT NULL DEFAULT 0, delivered_bytes INTEGER NOT NULL DEFAULT 0, delivered TEXT NOT NULL DEFAULT '', drop_in_budget INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (product, target) ) STRICT;
CREATE TABLE products ( id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, revision INTEGER NOT NULL DEFAULT 0 , ort_version TEXT NOT NULL DEFAULT '') STRICT;
INSERT INTO "products" VALUES(1,'camera',3,'');
INSERT INTO "products" VALUES(2,'radar',1,'');
CREATE TABLE properties (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
INSERT INTO "properties" VALUES('identity','124f289dbed34d9a54433c3005868123');
CREATE TABLE release_bundles ( release INTEGER NOT NULL REFERENCES releases, target TEXT NOT NULL, archive TEXT NOT NULL, size INTEGER NOT NULL, library_bytes INTEGER NOT NULL, manifest TEXT NOT NULL, is_twin INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (release, target) ) STRICT;
CREATE TABLE release_exports ( release INTEGER PRIMARY KEY REFERENCES releases, optimization INTEGER NOT NULL, config TEXT NOT NULL, ort_header TEXT NOT NULL, opkiln_header TEXT NOT NULL, selection TEXT NOT NULL ) STRICT;
INSERT INTO "release_exports" VALUES(1,2,'# Written by opkiln for ONNX Runtime 1.26 from:
#   camera/a.config  aee91ab7ab445229278ccca1305919c1b3068c9942fbea388da62215c6ee4fe9
#   camera/add.onnx  81dc9b3dcaab2ca7f2a1957325530999b15ce07664a7a360d34feb492e7a570a
#   camera/outline.onnx  aca56c21a5d08831ee607f7fea250eb9fc0147f3295cec2adeb23d33fd505ed4
#   camera/split.onnx  171c43b0f70aa951400281694d3b50a22a66e7af81736e97cff71f55910ac1e9
ai.onnx;6;Abs,Sqrt{"inputs": {"0": ["double"]}}
ai.onnx;9;Cast{"inputs": {"0": ["float"]}, "outputs": {"0": ["int32_t"]}}
ai.onnx;13;Abs,Cast{"inputs": {"0": ["float"]}, "outputs": {"0": ["int32_t"]}},Sqrt{"inputs": {"0": ["double"]}}
ai.onnx;14;Add{"inputs": {"0": ["float"]}},Mul{"inputs": {"0": ["float"]}},Sub{"inputs": {"0": ["float"]}}
','// Written by opkiln for ONNX Runtime 1.26 from:
//   camera/a.config  aee91ab7ab445229278ccca1305919c1b3068c9942fbea388da62215c6ee4fe9
//   camera/add.onnx  81dc9b3dcaab2ca7f2a1957325530999b15ce07664a7a360d34feb492e7a570a
//   camera/outline.onnx  aca56c21a5d08831ee607f7fea250eb9fc0147f3295cec2adeb23d33fd505ed4
//   camera/split.onnx  171c43b0f70aa951400281694d3b50a22a66e7af81736e97cff71f55910ac1e9
ORT_SPECIFY_OP_KERNEL_ARG_ALLOWED_TYPES(kOnnxDomain, Add, Input, 0, float);
ORT_SPECIFY_OP_KERNEL_ARG_ALLOWED_TYPES(kOnnxDomain, Cast, Input, 0, float);
ORT_SPECIFY_OP_KERNEL_ARG_ALLOWED_TYPES(kOnnxDomain, Cast, Output, 0, int32_t);
ORT_SPECIFY_OP_KERNEL_ARG_ALLOWED_TYPES(kOnnxDomain, Mul, Input, 0, float);
ORT_SPECIFY_OP_KERNEL_ARG_ALLOWED_TYPES(kOnnxDomain, Sqrt, Input, 0, double);
ORT_SPECIFY_OP_KERNEL_ARG_ALLOWED_TYPES(kOnnxDomain, Sub, Input, 0, float);
','// The kernels, types and features of one libopkiln. Generated by opkiln.
OPKILN_READ(onnx)
OPKILN_READ(ort)

OPKILN_KEEP(Abs)
OPKILN_ALLOW_TYPES(Abs, 0, kFloat | kUint8 | kInt8 | kUint16 | kInt16 | kInt32 | kInt64 | kFloat16 | kDouble | kUint32 | kUint64 | kBfloat16)

OPKILN_KEEP(Add)
OPKILN_ALLOW_TYPES(Add, 0, kFloat | kInt32 | kInt64)

OPKILN_KEEP(Cast)
OPKILN_ALLOW_TYPES(Cast, 0, kFloat | kInt32 | kInt64)
OPKILN_ALLOW_TYPES(Cast, 1, kInt32 | kInt64)
OPKILN_ALLOW_COMBINATION(Cast, kFloat, kInt32)
OPKILN_ALLOW_COMBINATION(Cast, kInt32, kInt32)
OPKILN_ALLOW_COMBINATION(Cast, kInt32, kInt64)
OPKILN_ALLOW_COMBINATION(Cast, kInt64, kInt32)
OPKILN_ALLOW_COMBINATION(Cast, kInt64, kInt64)

OPKILN_KEEP(Mul)
OPKILN_ALLOW_TYPES(Mul, 0, kFloat | kInt32 | kInt64)

OPKILN_KEEP(Sqrt)
OPKILN_ALLOW_TYPES(Sqrt, 0, kDouble)

OPKILN_KEEP(Sub)
OPKILN_ALLOW_TYPES(Sub, 0, kFloat | kInt32 | kInt64)
','opkiln-kernels-2 1 1 1 0
Abs 6 29 0 0 0 81150 81150 -1 0 0 0 -1 0 0 0 0
Add 1 29 0 0 0 194 66754 -1 0 0 0 -1 0 0 0 0
Cast 6 29 0 0 0 194 27198658 0 1 192 192 -1 0 0 0 5 1 6 0 6 6 0 6 7 0 7 6 0 7 7 0
Mul 1 29 0 0 0 194 66754 -1 0 0 0 -1 0 0 0 0
Sqrt 6 29 0 0 0 2048 2048 -1 0 0 0 -1 0 0 0 0
Sub 1 29 0 0 0 194 66754 -1 0 0 0 -1 0 0 0 0
');
CREATE TABLE release_members ( release INTEGER NOT NULL REFERENCES releases, name TEXT NOT NULL, model INTEGER NOT NULL REFERENCES models, PRIMARY KEY (release, name) ) STRICT, WITHOUT ROWID;
INSERT INTO "release_members" VALUES(1,'split.onnx',1);
INSERT INTO "release_members" VALUES(1,'add.onnx',2);
INSERT INTO "release_members" VALUES(1,'a.config',3);
INSERT INTO "release_members" VALUES(1,'outline.onnx',4);
CREATE TABLE releases ( id INTEGER PRIMARY KEY, product INTEGER NOT NULL REFERENCES products, name TEXT NOT NULL, revision INTEGER NOT NULL, created_at INTEGER NOT NULL DEFAULT (unixepoch()), retired INTEGER NOT NULL DEFAULT 0, ort_version TEXT NOT NULL DEFAULT '1.26', request_key TEXT NOT NULL DEFAULT '', UNIQUE (product, name) ) STRICT;
INSERT INTO "releases" VALUES(1,1,'1',2,1798880284,0,'1.26','c4373c331e667d25bcfbaf6e');
CREATE TABLE signature_facets ( signature INTEGER NOT NULL REFERENCES signatures, facet INTEGER NOT NULL REFERENCES facets, PRIMARY KEY (signature, facet) ) STRICT, WITHOUT ROWID;
INSERT INTO "signature_facets" VALUES(1,1);
INSERT INTO "signature_facets" VALUES(1,2);
INSERT INTO "signature_facets" VALUES(1,3);
INSERT INTO "signature_facets" VALUES(5,3);
INSERT INTO "signature_facets" VALUES(7,3);
INSERT INTO "signature_facets" VALUES(9,3);
INSERT INTO "signature_facets" VALUES(1,4);
INSERT INTO "signature_facets" VALUES(5,4);
INSERT INTO "signature_facets" VALUES(6,4);
INSERT INTO "signature_facets" VALUES(7,4);
INSERT INTO "signature_facets" VALUES(8,4);
INSERT INTO "signature_facets" VALUES(9,4);
INSERT INTO "signature_facets" VALUES(1,5);
INSERT INTO "signature_facets" VALUES(1,6);
INSERT INTO "signature_facets" VALUES(1,7);
INSERT INTO "signature_facets" VALUES(5,7);
INSERT INTO "signature_facets" VALUES(7,7);
INSERT INTO "signature_facets" VALUES(9,7);
INSERT INTO "signature_facets" VALUES(1,8);
INSERT INTO "signature_facets" VALUES(5,8);
INSERT INTO "signature_facets" VALUES(6,8);
INSERT INTO "signature_facets" VALUES(7,8);
INSERT INTO "signature_facets" VALUES(8,8);
INSERT INTO "signature_facets" VALUES(9,8);
INSERT INTO "signature_facets" VALUES(5,9);
INSERT INTO "signature_facets" VALUES(5,10);
INSERT INTO "signature_facets" VALUES(5,11);
INSERT INTO "signature_facets" VALUES(5,12);
INSERT INTO "signature_facets" VALUES(6,13);
INSERT INTO "signature_facets" VALUES(6,14);
INSERT INTO "signature_facets" VALUES(6,15);
INSERT INTO "signature_facets" VALUES(6,16);
INSERT INTO "signature_facets" VALUES(6,17);
INSERT INTO "signature_facets" VALUES(6,18);
INSERT INTO "signature_facets" VALUES(7,19);
INSERT INTO "signature_facets" VALUES(7,20);
INSERT INTO "signature_facets" VALUES(7,21);
INSERT INTO "signature_facets" VALUES(7,22);
INSERT INTO "signature_facets" VALUES(7,23);
INSERT INTO "signature_facets" VALUES(7,24);
INSERT INTO "signature_facets" VALUES(7,25);
INSERT INTO "signature_facets" VALUES(7,26);
INSERT INTO "signature_facets" VALUES(8,27);
INSERT INTO "signature_facets" VALUES(8,28);
INSERT INTO "signature_facets" VALUES(8,29);
INSERT INTO "signature_facets" VALUES(8,30);
INSERT INTO "signature_facets" VALUES(8,31);
INSERT INTO "signature_facets" VALUES(8,32);
INSERT INTO "signature_facets" VALUES(9,33);
INSERT INTO "signature_facets" VALUES(9,34);
INSERT INTO "signature_facets" VALUES(9,35);
INSERT INTO "signature_facets" VALUES(9,36);
CREATE TABLE signatures ( id INTEGER PRIMARY KEY, op TEXT NOT NULL, domain TEXT NOT NULL, version INTEGER NOT NULL, inputs TEXT NOT NULL, outputs TEXT NOT NULL, features INTEGER NOT NULL, origin INTEGER NOT NULL, UNIQUE (op, domain, version, inputs, outputs, features, origin) ) STRICT;
INSERT INTO "signatures" VALUES(1,'Mul','ai.onnx',14,'float
float
','float
',73014444032,0);
INSERT INTO "signatures" VALUES(2,'','ai.onnx',8,'','',0,100);
INSERT INTO "signatures" VALUES(3,'','ai.onnx',17,'','',0,101);
INSERT INTO "signatures" VALUES(4,'','',0,'','',1,103);
INSERT INTO "signatures" VALUES(5,'Add','ai.onnx',14,'float
float
','float
',73014444032,0);
INSERT INTO "signatures" VALUES(6,'Abs','ai.onnx',6,'','6,13
',0,104);
INSERT INTO "signatures" VALUES(7,'Cast','ai.onnx',9,'float
','int32
9,13
',0,104);
INSERT INTO "signatures" VALUES(8,'Sqrt','ai.onnx',6,'double
','6,13
',0,104);
INSERT INTO "signatures" VALUES(9,'Sub','ai.onnx',14,'float
float
','float
',73014444032,0);
INSERT INTO "signatures" VALUES(10,'','',0,'
the input ''x'', with 21 axes, as tensors have at most 8
','',2,102);
INSERT INTO "signatures" VALUES(11,'','',0,'
the output ''y'', with 21 axes, as tensors have at most 8
','',2,102);
INSERT INTO "signatures" VALUES(12,'','ai.onnx',17,'Add
21 axes, as tensors have at most 8
','',2,102);
INSERT INTO "signatures" VALUES(13,'','',0,'','',16,103);
CREATE TABLE tokens ( digest TEXT NOT NULL UNIQUE, name TEXT NOT NULL, rights INTEGER NOT NULL, products TEXT NOT NULL, created_at INTEGER NOT NULL DEFAULT (unixepoch()), revoked_at INTEGER NOT NULL DEFAULT 0 ) STRICT;
CREATE INDEX members_by_model ON members (model);
CREATE INDEX builds_by_archive ON builds (archive);
CREATE INDEX release_members_by_model ON release_members (model);
CREATE INDEX release_bundles_by_archive ON release_bundles (archive);
CREATE UNIQUE INDEX valid_tokens ON tokens (name) WHERE revoked_at = 0;
CREATE INDEX model_usage_by_signature ON model_usage (signature);
CREATE INDEX product_signatures_by_signature ON product_signatures (signature);
CREATE INDEX signature_facets_by_facet ON signature_facets (facet);
CREATE INDEX product_facets_by_facet ON product_facets (facet);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('products',2);
COMMIT;
PRAGMA user_version = 3;
CREATE TEMP TABLE blobs (content BLOB);
INSERT INTO blobs VALUES (X'08083a750a130a01780a01771201791a017922034d756c3a001201672a3910014201776a160a086c6f636174696f6e120a73706c69742e646174616a0b0a066f66667365741201306a0b0a066c656e67746812013470015a0f0a0178120a0a08080112040a020804620f0a0179120a0a08080112040a02080442040a001011');
INSERT INTO blobs VALUES (X'08083a470a130a01780a01771201791a017922034164643a001201672a0b10014201774a040000803f5a0f0a0178120a0a08080112040a020804620f0a0179120a0a08080112040a02080442040a001011');
INSERT INTO blobs VALUES (X'08083ae7010a130a01780a01771201791a017922034164643a001201672a0b10014201774a040000803f5a5f0a0178125a0a58080112540a0208040a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a020801625f0a0179125a0a58080112540a0208040a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a0208010a02080142040a001011');
INSERT INTO blobs VALUES (X'61692e6f6e6e783b362c31333b537172747b22696e70757473223a207b2230223a205b22646f75626c65225d7d7d2c4162730a61692e6f6e6e783b392c31333b436173747b22696e70757473223a207b2230223a205b22666c6f6174225d7d2c20226f757470757473223a207b2230223a205b22696e7433325f74225d7d7d0a');
INSERT INTO blobs VALUES (X'006f706b696c6e206f75746c696e65016163613536633231613564303838333165653630376637666561323530656239666330313437663332393563656332616465623233643333666435303565643430303030303030303030303030303831080842040a0010113a440a130a01780a01771201791a017922035375623a002a0b10014201774a040000803f5a0f0a0178120a0a08080112040a020804620f0a0179120a0a08080112040a020804');
