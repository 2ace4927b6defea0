import unicodedata

import numpy as np
import pytest

from conformance import MICROSOFT, check, fixed, random, refuses

TEXTS = np.array(
    ["The quick  brown fox", "", " a,b,,c ", "Ünïcödé ΣΟΦΊΑ привет", "x1_y2 don't\n42", "the"], object
)


def test_concat():
    check("StringConcat", TEXTS.reshape(2, 3), TEXTS[:3])


@pytest.mark.parametrize("delimiter", [{}, {"delimiter": ","}, {"delimiter": "  "}])
@pytest.mark.parametrize("limit", [{}, {"maxsplit": 1}])
def test_split(delimiter, limit):
    check("StringSplit", TEXTS.reshape(3, 2), outputs=2, **delimiter, **limit)


@pytest.mark.parametrize("action", ["NONE", "LOWER", "UPPER"])
@pytest.mark.parametrize("sensitive", [0, 1])
def test_normalizer(action, sensitive):
    settings = {
        "case_change_action": action,
        "is_case_sensitive": sensitive,
        "stopwords": ["THE", ""],
        "locale": "C.UTF-8",
    }
    check("StringNormalizer", TEXTS, **settings)
    check("StringNormalizer", np.array([["THE", "THE"]], object), **settings)


def test_turkish_case_is_refused():
    refuses("a Turkic locale", "StringNormalizer", TEXTS, locale="tr_TR.UTF-8")


def random_pattern(rng, depth=0):
    atoms = [
        "a",
        "b",
        "é",
        ".",
        "[ab]",
        "[^a]",
        r"\w",
        r"\W",
        r"[\d ]",
        r"\x61",
        "[[:upper:]]",
        "(?i:B)",
        r"\.",
    ]
    parts = []
    for _ in range(rng.integers(1, 4)):
        is_group = depth < 2 and rng.random() < 0.3
        atom = (
            f"({random_pattern(rng, depth + 1)}|{random_pattern(rng, depth + 1)})"
            if is_group
            else rng.choice(atoms)
        )
        parts.append(atom + rng.choice(["", "", "*", "+", "?", "{2}", "{1,2}", "{2,}", "+?"]))
        parts.append(rng.choice([r"\b", "^", "$"]) if rng.random() < 0.05 else "")
    return "".join(parts)


def test_random_patterns(rng):
    texts = np.array(["".join(rng.choice(list("aabbéB1 ."), rng.integers(7))) for _ in range(200)], object)
    for _ in range(60):
        pattern = random_pattern(rng)
        check("RegexFullMatch", fixed(texts), pattern=pattern)
        check(
            "Tokenizer", fixed(texts), domain=MICROSOFT, tokenexp=pattern, mark=0, mincharnum=1, pad_value="#"
        )


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("(a", r"an unmatched \("),
        ("a)", r"an unmatched \)"),
        ("[a", "ends too early"),
        ("*a", "a repetition of nothing"),
        ("[z-a]", "runs backwards"),
        (r"\p{Letter}", "unknown class"),
        (r"\p{L", "unmatched {"),
        (r"a\p", "ends too early"),
        (r"(a)\1", r"\\1 in a pattern"),
        ("(?=a)", "an unknown kind of group"),
        ("(a{1000}){1000}", "too large"),
        ("(" * 200 + ")" * 200, "nested too deeply"),
    ],
)
def test_bad_patterns(pattern, message):
    refuses(message, "RegexFullMatch", TEXTS, pattern=pattern)


@pytest.mark.parametrize(
    "how", [{"tokenexp": "[a-zA-Z0-9_]+"}, {"separators": [" ", ",+"]}, {"separators": [""]}]
)
@pytest.mark.parametrize("mark", [0, 1])
def test_tokenizer(how, mark):
    for shortest in (1,) if how.get("separators") == [""] else (1, 2):
        check(
            "Tokenizer",
            TEXTS.reshape(2, 3),
            domain=MICROSOFT,
            mark=mark,
            mincharnum=shortest,
            pad_value="#",
            **how,
        )


@pytest.mark.parametrize("mode", ["TF", "IDF", "TFIDF"])
@pytest.mark.parametrize(("shortest", "longest", "gap"), [(1, 1, 0), (1, 3, 0), (2, 2, 3), (1, 2, 1)])
def test_tf_idf(rng, mode, shortest, longest, gap):
    pool = [0, 1, 3, 0, 1, 2, 2, 1, 0, 0, 1, 2]
    settings = {
        "mode": mode,
        "min_gram_length": shortest,
        "max_gram_length": longest,
        "max_skip_count": gap,
        "ngram_counts": [0, 3, 9],
        "ngram_indexes": rng.permutation(7).tolist(),
        "weights": rng.random(7).tolist(),
    }
    x = random(rng, (3, 30), np.int64, 0, 4)
    check("TfIdfVectorizer", x, pool_int64s=pool, **settings)
    check("TfIdfVectorizer", x[0].astype(str).astype(object), pool_strings=list(map(str, pool)), **settings)


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.float32, object])
def test_murmur_hash(rng, dtype):
    x = TEXTS if dtype is object else random(rng, (9,), dtype)
    for positive in (0, 1):
        check("MurmurHash3", x, domain=MICROSOFT, seed=42, positive=positive)


@pytest.mark.parametrize(
    "pattern",
    [
        *(
            rf"\p{{{name}}}"
            for name in ["L", "Lu", "M", "Nd", "P", "S", "Z", "C", "Any", "Han", "Latin", "^Greek"]
        ),
        r"\pN",
        r"\PL",
        r"\P{^Common}",
        r"[\p{L}\p{M}0-9]",
        r"[^\s\p{L}\p{N}]",
        r"[^\P{Cyrillic}]",
    ],
)
def test_unicode_classes(pattern):
    # Those that Python knows, which is no more than ONNX Runtime does.
    codes = [*range(1, 0x600), *range(0x600, 0x30000, 37)]
    known = [chr(code) for code in codes if unicodedata.category(chr(code)) not in ("Cn", "Cs")]
    check("RegexFullMatch", fixed(np.array([*known, "\u0378"], object)), pattern=pattern)


def test_unicode_classes_without_case():
    for pattern in [r"(?i)\p{Lu}+", r"(?i)\P{Ll}+"]:
        check("RegexFullMatch", fixed(np.array(["été", "ÉTÉ", "12", "é1"], object)), pattern=pattern)
