// An app's own operators. opkiln.mjs fetches this only for a product that has some.

// Of the structs in opkiln.h and opkiln_operators.h.
const TENSOR_BYTES = 24, MOST_MESSAGE_LETTERS = 127, NODE_ATTRIBUTES = 4;

function plain(tensor) {
  if (tensor.dims.length > 1 || !["int64", "float32", "string"].includes(tensor.type)) return tensor;
  const values = Array.from(tensor.data, tensor.type === "string" ? String : Number);
  return tensor.dims.length === 0 ? values[0] : values;
}

export function register(instance, session, operators = {}) {
  const { exports } = instance, entries = Object.entries(operators), nodes = [];
  if (!exports.opkiln_register) {
    if (entries.length === 0) return;
    throw new Error("this library takes no custom operators; name them with `opkiln set --custom-ops`, and build it again");
  }

  // No exception may pass through the library.
  const guarded = (work) => (...words) => {
    const kept = instance.lent.length, error = words.at(-1) >>> 0;
    instance.isInOperator = true;
    try {
      return work(...words.map((word) => word >>> 0));
    } catch (thrown) {
      const message = instance.lend(`${thrown?.message ?? thrown}`.slice(0, MOST_MESSAGE_LETTERS));
      instance.bytes.copyWithin(error, message, instance.bytes.indexOf(0, message) + 1);
      return 0;
    } finally {
      instance.isInOperator = false;
      instance.takeBack(kept);
    }
  };

  // A state is at first a position in `entries`, and then one in `nodes`.
  instance.hooks.create = guarded((node, state) => {
    const [first, count] = instance.words.subarray(node / 4 + NODE_ATTRIBUTES);
    const attributes = Object.fromEntries(Array.from({ length: count }, (_, i) => {
      return [instance.text(instance.tensor(first, i).name), plain(instance.result(first, i))];
    }));
    const [, compute] = entries[instance.words[state / 4]];
    instance.words[state / 4] = nodes.push((inputs) => compute(inputs, attributes)) - 1;
    return 1;
  });

  instance.hooks.compute = guarded((state, first, count, call) => {
    const input = (_, i) => (instance.words[(first + TENSOR_BYTES * i) / 4 + 1] === 0 ? null : instance.result(first, i));
    const outputs = nodes[state](Array.from({ length: count }, input));
    if (!Array.isArray(outputs)) throw new Error("an operator must return an array of tensors");
    return outputs.every((tensor, i) => {
      if (!tensor?.type) throw new Error(`output ${i} needs a type, dims and data`);
      return exports.opkiln_set_output(call, i, instance.lend([0, ...instance.lendTensor(`output ${i}`, tensor, tensor.type)]));
    });
  });

  const list = entries.flatMap(([name, compute], index) => {
    const [, domain, op] = name.match(/^(.*):([^:]+)$/) ?? [];
    if (!op || typeof compute !== "function") throw new Error(`'${name}' must be DOMAIN:OP, with a function`);
    return [instance.lend(domain), instance.lend(op), exports.opkiln_compute_hook(), 0, exports.opkiln_create_hook(), 0, index];
  });
  instance.check(exports.opkiln_register(session, instance.lend(list), entries.length, instance.error));
  instance.takeBack();
}
