import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from conformance import ML, assert_same, changing, check, fixed, onnx_runtime, random, refuses
from libopkiln import Session

TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO"]
FEATURE_TYPES = [np.float32, np.float64, np.int32, np.int64]


def floats(rng, count, low=-1.0, high=1.0):
    return rng.uniform(low, high, count).tolist()


def labels(count, named, integers="classlabels_ints"):
    if named:
        return {"classlabels_strings": [f"class {9 - i}" for i in range(count)]}
    return {integers: [10 * i for i in range(count)]}


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize(("classes", "scores"), [(2, 1), (2, 2), (5, 5)])
def test_linear_classifier(rng, transform, classes, scores):
    for dtype in FEATURE_TYPES:
        weights = {"coefficients": floats(rng, scores * 7), "intercepts": floats(rng, scores)}
        names = labels(classes, dtype is np.float32)
        x = random(rng, (9, 7), dtype)
        check("LinearClassifier", x, domain=ML, outputs=2, post_transform=transform, **weights, **names)


@pytest.mark.parametrize("transform", [*TRANSFORMS, "PROBIT"])
@pytest.mark.parametrize("targets", [1, 3])
def test_linear_regressor(rng, transform, targets):
    weights = {"coefficients": floats(rng, targets * 7, 0, 0.1), "intercepts": floats(rng, targets, 0.1, 0.2)}
    x = random(rng, (9, 7), low=0, high=1)
    check("LinearRegressor", x, domain=ML, targets=targets, post_transform=transform, atol=1e-3, **weights)


@pytest.mark.parametrize("kernel", ["LINEAR", "POLY", "RBF", "SIGMOID"])
def test_support_vectors(rng, kernel):
    x, shared = (
        random(rng, (20, 6)),
        {"domain": ML, "kernel_type": kernel, "kernel_params": [0.3, 0.5, 3.0], "atol": 1e-4},
    )
    for classes, with_chances in [(2, False), (2, True), (4, False), (4, True)]:
        sizes, pairs = rng.integers(1, 5, classes).tolist(), classes * (classes - 1) // 2
        machine = {
            "vectors_per_class": sizes,
            "support_vectors": floats(rng, 6 * sum(sizes)),
            "coefficients": floats(rng, (classes - 1) * sum(sizes)),
            "rho": floats(rng, pairs),
        } | ({"prob_a": floats(rng, pairs), "prob_b": floats(rng, pairs)} if with_chances else {})
        check("SVMClassifier", x, outputs=2, **machine, **shared, **labels(classes, with_chances))
    for one_class in (0, 1):
        machine = {"n_supports": 5, "support_vectors": floats(rng, 30), "coefficients": floats(rng, 5)}
        check("SVMRegressor", x, rho=[0.1], one_class=one_class, **machine, **shared)


def test_linear_support_vectors(rng):
    x = random(rng, (20, 6))
    check(
        "SVMRegressor",
        x,
        domain=ML,
        rho=[0.1],
        n_supports=0,
        coefficients=floats(rng, 6),
        kernel_params=[0.0] * 3,
    )
    machine = {"rho": [0.1, 0.1, 0.1], "coefficients": floats(rng, 18), "kernel_params": [0.0] * 3}
    check("SVMClassifier", x, domain=ML, outputs=2, **machine, **labels(3, True))


ORDERING = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT"]


def forest(rng, prefix, targets, modes=ORDERING, low=-1.0, trees=11):
    """Attributes of random trees whose thresholds are small whole numbers. Each leaf votes for `targets`."""
    nodes, votes = [], []
    for tree in range(trees):
        depths = [0]
        for number, depth in enumerate(depths):
            if depth == 5 or rng.random() < 0.2:
                nodes.append((tree, number, "LEAF", 0, 0.0, 0, 0, 0))
                votes += [(tree, number, target, rng.uniform(low, 1) / 6) for target in targets]
                continue
            test = (str(rng.choice(modes)), int(rng.integers(6)), float(rng.integers(-2, 3)))
            nodes.append((tree, number, *test, len(depths), len(depths) + 1, int(rng.integers(2))))
            depths += [depth + 1] * 2
    return tree_attributes(prefix, nodes, votes)


def tree_attributes(prefix, nodes, votes):
    of_nodes = "treeids nodeids modes featureids values truenodeids falsenodeids missing_value_tracks_true"
    names = [f"nodes_{name}" for name in of_nodes.split()]
    names += [f"{prefix}_{name}" for name in ["treeids", "nodeids", "ids", "weights"]]
    columns = [*zip(*nodes, strict=True), *zip(*votes, strict=True)]
    return {"domain": ML} | dict(zip(names, map(list, columns), strict=True))


def rows_with_ties(rng, dtype=np.float32, count=150):
    x = rng.integers(-3, 4, (count, 6)).astype(dtype)
    return np.where(rng.random(x.shape) < 0.1, dtype(np.nan), x) if x.dtype.kind == "f" else x


@pytest.mark.parametrize("aggregate", ["SUM", "AVERAGE", "MIN", "MAX"])
@pytest.mark.parametrize("modes", [ORDERING, ["BRANCH_LEQ"], [*ORDERING, "BRANCH_EQ", "BRANCH_NEQ"]])
def test_tree_regressor(rng, aggregate, modes):
    for count, dtype in [(1, np.float32), (3, np.float64)]:
        trees = forest(rng, "target", range(count), modes) | {
            "n_targets": count,
            "base_values": floats(rng, count),
        }
        check(
            "TreeEnsembleRegressor",
            rows_with_ties(rng, dtype),
            aggregate_function=aggregate,
            threads=2,
            **trees,
        )


@pytest.mark.parametrize("has_odd_node", [False, True])
def test_symmetric_trees(rng, has_odd_node):
    """All the nodes of a level make one test, unless one is odd. Their numbers may have gaps."""
    nodes, votes = [], []
    for tree, depth in enumerate([3, 0, 6, 1, 4, 4, 2, 5, 3]):
        for level in range(depth):
            test = (str(rng.choice(ORDERING)), int(rng.integers(6)), float(rng.integers(-2, 3)))
            for at in range(2**level - 1, 2 ** (level + 1) - 1):
                tracks = level % 2 != (has_odd_node and at == 5)
                nodes.append((tree, at, *test, 2 * at + 1, 2 * at + 2, int(tracks)))
        for at in range(2**depth - 1, 2 ** (depth + 1) - 1):
            nodes.append((tree, at, "LEAF", 0, 0.0, 0, 0, 0))
            votes.append((tree, at, 0, rng.uniform(-1, 1)))
    rows = changing(rows_with_ties(rng), rows_with_ties(rng, count=1), np.nan_to_num(rows_with_ties(rng)))
    trees = tree_attributes("target", nodes, votes)
    scores = check("TreeEnsembleRegressor", rows, n_targets=1, **trees)
    spaced = {name: [1000 * it for it in ids] for name, ids in trees.items() if name.endswith("nodeids")}
    check("TreeEnsembleRegressor", rows, n_targets=1, expected=scores, **trees | spaced)


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_tree_classifier(rng, transform):
    for dtype in FEATURE_TYPES:
        trees = forest(rng, "class", range(4)) | labels(4, dtype is np.float32, "classlabels_int64s")
        x = rows_with_ties(rng, dtype)
        check(
            "TreeEnsembleClassifier",
            x,
            outputs=2,
            post_transform=transform,
            base_values=floats(rng, 4),
            **trees,
        )


@pytest.mark.parametrize("base", [{}, {"base_values": [0.05]}])
@pytest.mark.parametrize(("transform", "low"), [("NONE", 0), ("NONE", -1), ("LOGISTIC", -1), ("LOGISTIC", 0)])
def test_two_classes_with_one_score(rng, transform, low, base):
    for named in (False, True):
        trees = forest(rng, "class", [0], low=low, trees=6) | labels(2, named, "classlabels_int64s")
        # ONNX Runtime 1.26 takes probabilities for margins; 1.32 does not.
        oracle = "reference" if (transform, low) == ("NONE", 0) else None
        x = rows_with_ties(rng)
        check(
            "TreeEnsembleClassifier", x, outputs=2, post_transform=transform, expected=oracle, **base, **trees
        )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_tree_ensemble_with_sets(rng, dtype):
    def tensor(values, element=dtype):
        return numpy_helper.from_array(np.array(values, element))

    trees = {
        "tree_roots": [0],
        "nodes_modes": tensor([0, 6, 6], np.uint8),
        "nodes_featureids": [0, 1, 2],
        "nodes_splits": tensor([0, 0, 0]),
        "nodes_truenodeids": [1, 0, 2],
        "nodes_trueleafs": [0, 1, 1],
        "nodes_falsenodeids": [2, 1, 3],
        "nodes_falseleafs": [0, 1, 1],
        "membership_values": tensor([1, 3, np.nan, 1, 2, 3, np.nan]),
        "leaf_targetids": [0, 1, 0, 1],
        "leaf_weights": tensor([1, 10, 100, 1000]),
    }

    def expected(x):
        leaves = np.where(x[:, 0] <= 0, 1 - np.isin(x[:, 1], [1, 3]), 3 - np.isin(x[:, 2], [1, 2, 3]))
        return np.array([[1, 0], [0, 10], [100, 0], [0, 1000]], dtype)[leaves]

    check("TreeEnsemble", rows_with_ties(rng, dtype), domain=ML, n_targets=2, expected=expected, **trees)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("nodes_truenodeids", 0, "a cycle in a tree"),
        ("nodes_falsenodeids", 999, "no node 999 in tree 0"),
        ("nodes_nodeids", 1, "two nodes numbered 1"),
        ("nodes_featureids", -1, "the feature -1, which is out of range"),
        ("nodes_featureids", 6, "fewer features than the trees test"),
        ("nodes_modes", "BRANCH_ODD", "the node mode BRANCH_ODD"),
        ("target_ids", 1, "the target 1, which is out of range"),
    ],
)
def test_malformed_trees(name, value, message):
    rng = np.random.default_rng(0)
    trees = forest(rng, "target", [0])
    trees[name][0] = value
    refuses(message, "TreeEnsembleRegressor", rows_with_ties(rng), n_targets=1, **trees)


@pytest.mark.parametrize("dtype", FEATURE_TYPES)
def test_preprocessing(rng, dtype):
    x = random(rng, (5, 4), dtype)
    check("Scaler", x, domain=ML, offset=floats(rng, 4), scale=floats(rng, 4))
    check("Scaler", x[0], domain=ML, offset=[1.0], scale=[2.0])
    for norm in ("MAX", "L1", "L2"):
        check("Normalizer", fixed(np.vstack([x, 0 * x])), domain=ML, norm=norm)
    check("FeatureVectorizer", x, x[:, :2].copy(), x, domain=ML, inputdimensions=[4, 3, 2])
    check("ArrayFeatureExtractor", x, fixed([3, 0, 3]), domain=ML)
    check("ArrayFeatureExtractor", x[0], fixed([[1], [2]]), domain=ML)
    refuses("out of range", "ArrayFeatureExtractor", x, changing([3], [4]), domain=ML)


def test_imputer_and_binarizer(rng):
    x = rows_with_ties(rng, count=20)
    check("Imputer", x, domain=ML, replaced_value_float=np.nan, imputed_value_floats=floats(rng, 6))
    check(
        "Imputer", random(rng, (9, 3), np.int64), domain=ML, replaced_value_int64=2, imputed_value_int64s=[77]
    )
    check("Binarizer", random(rng, (9, 3)), domain=ML, threshold=0.5)


COLUMNS = {"strings": ["b", "", "ü"], "int64s": [7, -1, 0], "floats": [0.0, 1.5, np.nan]}
FEEDS = {
    "strings": np.array(["ü", "c", "", "b"], object),
    "int64s": np.array([0, 3, 7, -1]),
    "floats": np.array([-0.0, np.nan, 2, 1.5], np.float32),
}


@pytest.mark.parametrize("keys", COLUMNS)
@pytest.mark.parametrize("values", COLUMNS)
def test_label_encoder(keys, values):
    check(
        "LabelEncoder",
        FEEDS[keys],
        domain=ML,
        **{f"keys_{keys}": COLUMNS[keys], f"values_{values}": COLUMNS[values]},
    )


def test_categories():
    both = {"cats_strings": COLUMNS["strings"], "cats_int64s": COLUMNS["int64s"]}
    for kind in ("strings", "int64s"):
        check("CategoryMapper", FEEDS[kind], domain=ML, default_int64=5, default_string="none", **both)
        own = {f"cats_{kind}": COLUMNS[kind]}
        check("OneHotEncoder", FEEDS[kind].reshape(2, 2), domain=ML, **own)
        refuses("no category", "OneHotEncoder", FEEDS[kind], domain=ML, zeros=0, **own)
    check("OneHotEncoder", np.array([7.5, 2, 0], np.float32), domain=ML, cats_int64s=[0, 7])


@pytest.mark.parametrize("named", [False, True])
def test_zip_map(rng, named):
    check("ZipMap", random(rng, (4, 3)), domain=ML, **labels(3, named, "classlabels_int64s"))


@pytest.mark.parametrize(
    ("op", "feed", "attributes"),
    [
        ("DictVectorizer", {"b": 1.5, "z": 2.0}, {"string_vocabulary": ["a", "b", "c"]}),
        ("DictVectorizer", {4: 1.5, 1: 2.0}, {"int64_vocabulary": [1, 2, 4]}),
        ("CastMap", {4: 1.5, 1: 2.0}, {"cast_to": "TO_STRING"}),
        ("CastMap", {4: 1.5, 1: 2.0}, {"cast_to": "TO_INT64", "map_form": "SPARSE", "max_map": 6}),
    ],
)
def test_maps_as_inputs(op, feed, attributes):
    key = TensorProto.STRING if "b" in feed else TensorProto.INT64
    declared = helper.make_value_info(
        "x", helper.make_map_type_proto(key, helper.make_tensor_type_proto(TensorProto.FLOAT, []))
    )
    nodes = [helper.make_node(op, ["x"], ["y"], domain=ML, **attributes)]
    graph = helper.make_graph(nodes, "maps", [declared], [helper.make_empty_tensor_value_info("y")])
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid(ML, 3), helper.make_opsetid("", 18)], ir_version=9
    )
    with Session(model.SerializeToString()) as session:
        for _ in range(2):
            assert_same(session.run({"x": feed}), onnx_runtime(model).run(None, {"x": feed}))
