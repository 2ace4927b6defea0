"""If, Loop, Scan, local functions, sequences and optionals."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from conformance import OPSET, Case, changing, channels_last, fixed, node, random, weight
from libopkiln import Session

TYPES = {"f": TensorProto.FLOAT, "i": TensorProto.INT64, "b": TensorProto.BOOL, "s": TensorProto.STRING}


def declare(text):
    """x is untyped, x:f float, x:f23 of shape [2, 3], x:i0 an int64 scalar, x:F a sequence."""
    name, _, kind = text.partition(":")
    if not kind:
        return helper.make_empty_tensor_value_info(name)
    make = helper.make_tensor_sequence_value_info if kind[0].isupper() else helper.make_tensor_value_info
    return make(
        name, TYPES[kind[0].lower()], [int(size) for size in kind[1:] if size != "0"] if kind[1:] else None
    )


def graph(inputs, outputs, *nodes):
    return helper.make_graph(nodes, "body", [*map(declare, inputs.split())], [*map(declare, outputs.split())])


def constant(name, value):
    return node("Constant", "", name, value=numpy_helper.from_array(np.asarray(value)))


def branch(condition, output, then_nodes, else_nodes):
    arms = [graph("", nodes[-1].output[0], *nodes) for nodes in (then_nodes, else_nodes)]
    return node("If", condition, output, then_branch=arms[0], else_branch=arms[1])


def loop(inputs, outputs, carried, results, *nodes):
    """A Loop whose body has the trip number `i`, and goes on until its trips are done."""
    body = graph(f"i:i0 go:b0 {carried}", f"again:b0 {results}", node("Identity", "go", "again"), *nodes)
    return node("Loop", inputs, outputs, body=body)


def test_nested_ifs_follow_their_conditions(rng):
    inner = branch("q", "inner", [node("Exp", "a", "e")], [node("Concat", "a x", "c", axis=0)])
    nodes = [
        node("Neg", "x", "a"),
        branch("p", "b", [inner], [node("Identity", "a", "same")]),
        node("Abs", "b", "y"),
    ]
    inputs = {"p": changing(True, True, False, False, True), "q": changing(True, False)}
    Case(nodes, inputs | {"x": channels_last(random(rng, (2, 3, 4)))}, "y a").check()


def test_only_the_chosen_branch_can_fail():
    nodes = [branch("p", "y", [node("Neg", "x", "n")], [node("Gather", "x far", "g")])]
    Case(nodes, {"p": changing(True, False), "x": [1.0], "far": [5]}, "y").refuses("out of range")


def test_loop_carries_and_collects(rng):
    body = [node("Add", "a step", "sum"), node("Identity", "a", "old"), node("Mul", "b b", "square")]
    nodes = [
        node("Neg", "x", "step"),
        loop("n yes x z", "p q rows", "a:f b:f", "old:f sum:f square:f23", *body),
    ]
    inputs = {"n": changing(5, 1, 0, 8), "yes": True, "x": random(rng, (2, 3)), "z": random(rng, (2, 3))}
    Case(nodes, inputs, "p q rows step").check()


def test_loop_until_a_condition_with_growing_shapes():
    body = graph(
        "i:i0 go:b0 text:s",
        "again:b0 longer:s size:i0",
        node("Concat", "text word", "longer", axis=0),
        node("Size", "longer", "size"),
        node("Less", "size limit", "again"),
    )
    inputs = {"start": changing(True, True, False), "word": changing(["a", "bc"], ["d"]), "limit": fixed(7)}
    Case([node("Loop", ["", "start", "word"], "y sizes", body=body)], inputs, "y sizes").check()


def test_nested_loops_with_a_branch(rng):
    choose = [
        node("Less", "j i", "early"),
        branch("early", "next", [node("Add", "b x", "plus")], [node("Tanh", "b", "bent")]),
    ]
    inner_body = graph("j:i0 on:b0 b:f", "still:b0 next:f", node("Identity", "on", "still"), *choose)
    nodes = [loop("n yes x", "y", "a:f", "inner:f", node("Loop", "n go a", "inner", body=inner_body))]
    Case(nodes, {"n": changing(3, 4), "yes": True, "x": random(rng, 5)}, "y").check()


def test_a_failure_in_the_body_leaves_the_session_usable(rng):
    nodes = [loop("n yes", "y", "", "row:f", node("Gather", "x i", "row"))]
    Case(nodes, {"n": changing(3, 4), "yes": True, "x": random(rng, (3, 2))}, "y").refuses(
        "Loop.*Gather.*index 3"
    )


def no_rows(*shape):
    return np.zeros((0, *shape), np.float32)


@pytest.mark.parametrize("declared", ["row", "row:f"])
def test_a_loop_without_trips_has_the_shapes_of_its_body(rng, declared):
    nodes = [loop("n yes", "y", "", declared, node("Concat", "x x", "row", axis=1))]
    inputs = {"n": changing(0, 2, 0), "yes": True, "x": changing(*(random(rng, (i, 3)) for i in (2, 1, 4)))}
    Case(nodes, inputs, "y").check(lambda n, _, x: np.repeat(np.hstack([x, x])[None], n, 0))


def test_a_loop_over_nothing_has_the_shapes_of_its_body(rng):
    body = [node("Gather", "x i", "item"), node("Gather", "item i", "row")]
    inputs = {"n": changing(0, 1), "yes": True, "x": changing(no_rows(2, 3), random(rng, (1, 2, 3)))}
    Case([loop("n yes", "y", "", "row", *body)], inputs, "y").check(lambda n, _, x: x[:n, 0])


def test_a_body_that_is_not_run_draws_no_numbers():
    nodes = [loop("n yes", "y", "", "row", node("RandomUniform", "", "row", shape=[3], seed=1.0))]
    drawn = Case(nodes, {"n": changing(0, 2), "yes": True}, "y")
    model = drawn.model.SerializeToString()
    with Session(model) as late, Session(model) as at_once:
        assert late.run(drawn.feeds(0))[0].shape == (0, 3)
        np.testing.assert_array_equal(late.run(drawn.feeds(1)), at_once.run(drawn.feeds(1)))


def test_a_body_that_is_not_run_may_be_endless(rng):
    endless = graph(
        "j:i0 on:b0 b:f", "still:b0 next:f", node("Identity", "on", "still"), node("Neg", "b", "next")
    )
    nodes = [loop("n yes", "y", "", "row:f", node("Loop", ["", "go", "x"], "row", body=endless))]
    Case(nodes, {"n": 0, "yes": True, "x": random(rng, 2)}, "y").check(no_rows())


def test_a_scan_of_nothing_has_the_shapes_of_its_body():
    body = graph("item", "row", node("Transpose", "item", "row"))
    nodes = [node("Scan", "x", "y", body=body, num_scan_inputs=1, scan_output_axes=[1])]
    Case(nodes, {"x": no_rows(2, 3)}, "y").check(np.zeros((3, 0, 2), np.float32))


def test_collected_shapes_must_agree():
    nodes = [loop("n yes", "y", "", "row:i", node("Range", "zero i one", "row"))]
    Case(nodes, {"n": changing(1, 2), "yes": True, "zero": 0, "one": 1}, "y").refuses("from trip to trip")


def test_a_body_must_match_its_node():
    nodes = [loop("n yes x x", "y", "a:f", "b:f", node("Neg", "a", "b"))]
    Case(nodes, {"n": 2, "yes": True, "x": [1.0]}, "y").refuses("body")


def test_a_long_loop_appends_to_a_sequence():
    """Copying the sequence in each trip would move hundreds of gigabytes."""
    nodes = [
        node("SequenceEmpty", "", "none", dtype=TensorProto.INT64),
        loop("n yes none", "all", "so_far:I", "more:I", node("SequenceInsert", "so_far i", "more")),
        node("ConcatFromSequence", "all", "y", axis=0, new_axis=1),
    ]
    Case(nodes, {"n": changing(3, 100_000), "yes": True}, "y").check(lambda n, _: np.arange(n))


def test_sequences_that_share_items_stay_apart():
    body = [
        node("Neg", "i", "minus"),
        node("SequenceInsert", "a minus", "dropped"),
        node("SequenceInsert", "a i", "a_more"),
        node("SequenceAt", "dropped last", "item"),
        node("SequenceInsert", "b item", "b_more"),
        node("SequenceInsert", "c i", "c_more"),
    ]
    nodes = [
        node("SequenceConstruct", "n", "start"),
        loop("n yes start start start", "p q r", "a:I b:I c:I", "b_more:I a_more:I c_more:I", *body),
        *(node("ConcatFromSequence", name, f"{name}_joined", axis=0, new_axis=1) for name in "pqr"),
    ]
    Case(nodes, {"n": changing(20, 3), "yes": True, "last": -1}, "p_joined q_joined r_joined").check()


def scan(inputs, row_shape, **attributes):
    nodes = [node("Add", "state a", "next"), node("Mul", "next b", "row")]
    body = graph("state:f a:f b:f", f"next:f{row_shape} row:f{row_shape}", *nodes)
    return [node("Scan", inputs, "end rows", body=body, num_scan_inputs=2, **attributes)]


@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {"scan_input_directions": [1, 0], "scan_output_directions": [1]},
        {"scan_input_axes": [1, -1], "scan_output_axes": [-1]},
    ],
)
def test_scan(rng, attributes):
    inputs = {
        "start": random(rng, (4, 4)),
        "x": channels_last(random(rng, (4, 4, 4))),
        "z": random(rng, (4, 4, 4)),
    }
    Case(scan("start x z", 44, **attributes), inputs, "end rows").check()


def test_scan_of_a_batch(rng):
    inputs = {"lengths": changing([4, 2], [1, 3]), "start": random(rng, (2, 3))}
    inputs |= {"x": random(rng, (2, 4, 3)), "z": random(rng, (2, 4, 3))}
    Case(scan("lengths start x z", 3, directions=[0, 1]), inputs, "end rows", opset=8).check()


def test_scanned_inputs_must_be_equally_long(rng):
    x = random(rng, (3, 2))
    Case(scan("start x z", 2), {"start": x[0], "x": x, "z": changing(x, x[:2])}, "end").refuses(
        "differ in length"
    )


def test_local_functions_take_attributes_and_nest(rng):
    leak = node("LeakyRelu", "a", "b")
    leak.attribute.append(helper.make_attribute_ref("alpha", helper.AttributeProto.FLOAT))
    imports = [helper.make_opsetid("", OPSET), helper.make_opsetid("local", 1)]
    twice = [
        node("Leak", "a", "t", domain="local", alpha=0.5),
        constant("two", np.float32(2)),
        node("Mul", "t two", "b"),
    ]
    functions = [
        helper.make_function("local", "Leak", ["a"], ["b"], [leak], imports, ["alpha"]),
        helper.make_function("local", "Twice", ["a"], ["b"], twice, imports),
    ]
    nodes = [node("Leak", "x", "a", domain="local", alpha=0.3), node("Twice", "a", "y", domain="local")]
    Case(nodes, {"x": random(rng, 9)}, "y a", functions=functions).check()


def editing(rng, insert_at, erase_at, read_at):
    nodes = [
        node("Neg", "x", "minus"),
        node("SequenceConstruct", "minus w x", "three"),
        node("Exp", "minus", "later"),
        node("SequenceInsert", "three later insert_at", "four"),
        node("SequenceErase", "four erase_at", "rest"),
        node("SequenceErase", "rest", "two"),
        node("SequenceAt", "four read_at", "item"),
        node("SequenceLength", "two", "length"),
        node("ConcatFromSequence", "rest", "joined", axis=-1),
    ]
    inputs = {"x": channels_last(random(rng, (2, 3, 4))), "w": weight(random(rng, (2, 3, 1)))}
    positions = {"insert_at": insert_at, "erase_at": erase_at, "read_at": read_at}
    return Case(nodes, inputs | positions, "item length joined")


def test_editing_a_sequence(rng):
    editing(rng, changing(0, 3, -1, -3), changing(1, -4, 3), changing(2, -1)).check()
    editing(rng, changing(0, 4), 0, 0).refuses("position 4")
    editing(rng, 0, changing(0, -5), 0).refuses("position -5")
    editing(rng, 0, 0, changing(0, 4)).refuses("position 4")


@pytest.mark.parametrize(
    ("split", "keepdims"),
    [(None, 0), (None, 1), (1, 0), (1, 1), (changing(2, 5), 1), ([1, 0, 4], 1), ([1] * 5, 0)],
)
def test_split_to_sequence(rng, split, keepdims):
    inputs = {"x": random(rng, (2, 5, 3)), "last": -1} | ({} if split is None else {"split": split})
    nodes = [
        node("SplitToSequence", "x" if split is None else "x split", "parts", axis=1, keepdims=keepdims),
        node("SequenceAt", "parts last", "part"),
        node("ConcatFromSequence", "parts", "y", axis=1),
    ]
    Case(nodes, inputs, "part y").check()


def test_sequence_map(rng):
    body = graph(
        "item:f other:f", "sum:f size:i", node("Add", "item other", "sum"), node("Shape", "item", "size")
    )
    nodes = [
        node("SplitToSequence", "x split", "parts"),
        node("SequenceMap", "parts z", "sums sizes", body=body),
        node("ConcatFromSequence", "sums", "y", axis=0),
        node("ConcatFromSequence", "sizes", "shapes", axis=0, new_axis=1),
    ]
    Case(nodes, {"x": random(rng, (5, 3)), "split": [2, 2, 1], "z": random(rng, 3)}, "y shapes").check()


def test_tensors_and_sequences_are_not_confused(rng):
    inputs, one = {"x": random(rng, 2), "n": [1]}, node("SequenceConstruct", "x", "s")
    Case([node("SequenceLength", "x", "y")], inputs, "y").refuses("not a sequence")
    Case([one, node("Neg", "s", "y")], inputs, "y").refuses("not a tensor")
    Case([one, node("SequenceInsert", "s n", "t"), node("SequenceLength", "t", "y")], inputs, "y").refuses(
        "cannot hold"
    )


def test_optionals(rng):
    empty = node("Optional", "", "nothing", type=helper.make_tensor_type_proto(TensorProto.FLOAT, None))
    choice = branch("p", "maybe", [node("Optional", "x", "something")], [empty])
    inputs = {"p": changing(True, False), "x": random(rng, 3)}
    Case([choice, node("OptionalHasElement", "maybe", "y")], inputs, "y").check()
    Case([choice, node("OptionalGetElement", "maybe", "y")], inputs, "y").refuses("empty")
