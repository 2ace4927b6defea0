"""Changes one thing about a model that runs: an attribute, an input, an output, a rank or a type."""

import numpy as np
import onnx
from onnx import AttributeProto, helper, numpy_helper

NUMBERS = ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"]


class Subject:
    """A model with its feeds. It declares their shapes, so that the file shows all that it can."""

    def __init__(self, content, feeds, rng):
        self.model, self.feeds, self.rng = onnx.load_from_string(content), dict(feeds), rng
        self.weights = {weight.name: numpy_helper.to_array(weight) for weight in self.model.graph.initializer}
        # ONNX Runtime's converter orders nodes and attributes differently each time.
        self.node = self.pick(sorted(self.model.graph.node, key=lambda node: list(node.output)))
        self.node.attribute.sort(key=lambda attribute: attribute.name)
        self.arrays = [name for name in self.node.input if name in self.feeds or name in self.weights]

    def pick(self, items):
        """Raises LookupError if the subject has nothing of that kind to change."""
        if not items:
            raise LookupError
        return items[self.rng.integers(len(items))]

    def change_array(self, name, change):
        holder = self.feeds if name in self.feeds else self.weights
        if holder[name].dtype.kind not in "biuf":
            raise LookupError
        with np.errstate(all="ignore"):
            holder[name] = change(np.asarray(holder[name]))

    def content(self):
        graph = self.model.graph
        del graph.input[:], graph.initializer[:]
        for name, value in self.feeds.items():
            element = helper.np_dtype_to_tensor_dtype(value.dtype)
            graph.input.append(helper.make_tensor_value_info(name, element, value.shape))
        graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in self.weights.items())
        return self.model.SerializeToString()


def unknown_attribute(subject):
    subject.node.attribute.append(helper.make_attribute("from_the_future", subject.pick([1, 0.5, "on"])))


def other_value(subject):
    kinds = (AttributeProto.INT, AttributeProto.STRING)
    attribute = subject.pick([attribute for attribute in subject.node.attribute if attribute.type in kinds])
    if attribute.type == AttributeProto.INT:
        attribute.i = subject.pick([-1, 0, 1, 2, 7])
    else:
        attribute.s = b"novel"


def other_kind_of_attribute(subject):
    attribute = subject.pick(subject.node.attribute)
    attribute.CopyFrom(helper.make_attribute(attribute.name, 3 if attribute.s else "three"))


def lost_attribute(subject):
    subject.node.attribute.remove(subject.pick(subject.node.attribute))


def further_input(subject):
    subject.node.input.append(subject.pick(subject.arrays))


def lost_input(subject):
    if subject.node.op_type == "Loop":
        raise LookupError  # It would never end.
    subject.node.input[subject.pick(range(len(subject.node.input)))] = ""


def further_output(subject):
    subject.node.output.append("further")
    subject.model.graph.output.append(helper.make_empty_tensor_value_info("further"))


def more_axes(subject):
    rank = subject.pick([5, 6, 8, 9])
    for name in subject.pick([[subject.pick(subject.arrays)], set(subject.arrays)]):
        subject.change_array(name, lambda x: x.reshape(x.shape + (1,) * (rank - x.ndim)))


def other_type_of_one_input(subject):
    dtype = subject.pick(NUMBERS)
    subject.change_array(subject.pick(subject.arrays), lambda x: x.astype(dtype))


def other_type_throughout(subject):
    arrays = subject.feeds | subject.weights
    old, new = arrays[subject.pick(subject.arrays)].dtype, subject.pick(NUMBERS)
    for name in [name for name, value in arrays.items() if value.dtype == old]:
        subject.change_array(name, lambda x: x.astype(new))


MUTATIONS = [
    unknown_attribute,
    other_value,
    other_kind_of_attribute,
    lost_attribute,
    further_input,
    lost_input,
    further_output,
    more_axes,
    other_type_of_one_input,
    other_type_throughout,
]
