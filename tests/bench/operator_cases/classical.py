"""The operators of ai.onnx.ml, and those on text."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from .case import MICROSOFT, ML, Case, below, ints, numbers, words

FEATURES, CLASSES = 30, 6


def listed(*shape: int) -> list[float]:
    return [*map(float, numbers(*shape).ravel() / 9)]


def forest(trees: int, depth: int, is_symmetric: bool, prefix: str, targets: int) -> dict[str, Any]:
    """Complete trees. In a symmetric one, as CatBoost makes them, all nodes of a level have one test."""
    ids = np.arange(2 ** (depth + 1) - 1)
    branches = ids < 2**depth - 1
    tests = np.log2(ids + 1).astype(int) if is_symmetric else ids
    votes = [*itertools.product(range(trees), map(int, ids[~branches]), range(targets))]
    return {
        "nodes_treeids": np.repeat(np.arange(trees), len(ids)).tolist(),
        "nodes_nodeids": ids.tolist() * trees,
        "nodes_truenodeids": ((2 * ids + 2) * branches).tolist() * trees,
        "nodes_falsenodeids": ((2 * ids + 1) * branches).tolist() * trees,
        "nodes_modes": np.where(branches, "BRANCH_GT", "LEAF").tolist() * trees,
        "nodes_featureids": below(FEATURES, trees, len(ids))[:, tests].ravel().tolist(),
        "nodes_values": numbers(trees, len(ids))[:, tests].ravel().tolist(),
        **{
            f"{prefix}_{it}": [vote[i] for vote in votes]
            for i, it in enumerate(("treeids", "nodeids", "ids"))
        },
        f"{prefix}_weights": listed(len(votes)),
    }


def models(rows: int) -> Iterator[Case]:
    x, of, labels = numbers(rows, FEATURES), f"of {rows} rows", list(range(CLASSES))
    classifies = {"domain": ML, "outputs": 2}
    linear = {"coefficients": listed(CLASSES, FEATURES), "intercepts": listed(CLASSES)}
    for transform in ("SOFTMAX", "LOGISTIC"):
        label = f"LinearClassifier {of}, {transform}"
        yield Case(label, x, classlabels_ints=labels, post_transform=transform, **linear, **classifies)
    yield Case(f"LinearRegressor {of}", x, coefficients=listed(FEATURES), intercepts=[1.0], domain=ML)
    machine = {
        "kernel_type": "RBF",
        "kernel_params": [0.01, 0.0, 3.0],
        "support_vectors": listed(120, FEATURES),
    }
    yield Case(
        f"SVMRegressor {of}", x, n_supports=120, coefficients=listed(120), rho=[0.1], domain=ML, **machine
    )
    pairs = {"vectors_per_class": [40] * 3, "coefficients": listed(240), "rho": listed(3)}
    yield Case(f"SVMClassifier {of}", x, classlabels_ints=labels[:3], **pairs, **machine, **classifies)
    for is_symmetric in (False, True):
        kind = f"{of}, symmetric" if is_symmetric else of
        trees = forest(100, 6, is_symmetric, "target", 1)
        yield Case(f"TreeEnsembleRegressor {kind}", x, n_targets=1, domain=ML, **trees)
        trees = forest(60, 6, is_symmetric, "class", CLASSES)
        yield Case(f"TreeEnsembleClassifier {kind}", x, classlabels_int64s=labels, **trees, **classifies)
    stumps = list(range(200))
    yield Case(
        f"TreeEnsemble {of}",
        x,
        domain=ML,
        n_targets=1,
        tree_roots=stumps,
        nodes_featureids=below(FEATURES, 200).tolist(),
        nodes_splits=numpy_helper.from_array(numbers(200)),
        nodes_modes=numpy_helper.from_array(np.zeros(200, np.uint8)),
        nodes_trueleafs=[1] * 200,
        nodes_falseleafs=[1] * 200,
        nodes_truenodeids=stumps,
        nodes_falsenodeids=[200 + it for it in stumps],
        leaf_targetids=[0] * 400,
        leaf_weights=numpy_helper.from_array(numbers(400)),
    )


def preprocessing() -> Iterator[Case]:
    x, codes, names = numbers(3000, FEATURES), list(range(300)), [f"word{i}" for i in range(300)]
    yield Case("Scaler", x, offset=listed(FEATURES), scale=listed(FEATURES), domain=ML)
    yield Case("Normalizer", x, norm="L2", domain=ML)
    yield Case("Binarizer", x, domain=ML)
    yield Case("Imputer", x, imputed_value_floats=listed(FEATURES), replaced_value_float=np.nan, domain=ML)
    yield Case("FeatureVectorizer", x, -x, inputdimensions=[FEATURES] * 2, domain=ML)
    yield Case("ArrayFeatureExtractor", x, ints(3, 9, 4, 20), domain=ML)
    yield Case(
        "LabelEncoder of numbers", below(300, 9000), keys_int64s=codes, values_floats=listed(300), domain=ML
    )
    yield Case("LabelEncoder of words", words(300, 3000), keys_strings=names, values_int64s=codes, domain=ML)
    yield Case("CategoryMapper", words(300, 3000), cats_strings=names, cats_int64s=codes, domain=ML)
    yield Case("OneHotEncoder of numbers", below(40, 3000), cats_int64s=codes[:40], domain=ML)
    yield Case("OneHotEncoder of words", words(40, 3000), cats_strings=names[:40], domain=ML)
    yield Case("ZipMap", x[:200], classlabels_int64s=codes[:FEATURES], domain=ML)
    zipped = [
        helper.make_node("ZipMap", ["x0"], ["maps"], classlabels_int64s=codes[:FEATURES], domain=ML),
        helper.make_node("Constant", [], ["first"], value_int=0),
        helper.make_node("SequenceAt", ["maps", "first"], ["map"]),
    ]
    yield Case("CastMap", x[:1], before=zipped, domain=ML)
    yield Case("DictVectorizer", x[:1], before=zipped, int64_vocabulary=codes, domain=ML)


def text() -> Iterator[Case]:
    tokens = words(300, 2000)
    lines = np.array([" ".join(row) for row in tokens.reshape(100, 20)], object)
    yield Case("StringConcat", tokens, tokens[::-1].copy())
    yield Case("StringSplit", lines, outputs=2)
    yield Case("StringNormalizer", tokens, case_change_action="UPPER", stopwords=["word7"], locale="C")
    yield Case("RegexFullMatch", lines, pattern=r"(\w+\d ?)+")
    yield Case("Tokenizer", lines, mark=0, mincharnum=1, pad_value="#", tokenexp=r"\w+", domain=MICROSOFT)
    yield Case("MurmurHash3", tokens, domain=MICROSOFT)
    yield Case(
        "TfIdfVectorizer",
        tokens.reshape(20, 100),
        mode="TF",
        min_gram_length=1,
        max_gram_length=2,
        max_skip_count=0,
        ngram_counts=[0, 300],
        ngram_indexes=list(range(450)),
        pool_strings=[f"word{i}" for i in range(300)] * 2,
    )


def cases() -> Iterator[Case]:
    return itertools.chain(models(1), models(600), preprocessing(), text())
