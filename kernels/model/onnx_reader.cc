#include <type_traits>

#include "base/extras.h"
#include "base/failure.h"
#include "base/word_list.h"
#include "model/graph_builder.h"
#include "model/onnx_fields.h"
#include "model/onnx_library.h"
#include "model/onnx_values.h"
#include "model/reader.h"

namespace opkiln::model {
namespace onnx {
namespace {

// Where a node stands: among which names, and in the body of which call.
struct Context {
  const Scope& scope;
  const Message* call = nullptr;
  const Message* function = nullptr;
  const Context* caller = nullptr;
};

// The library inlines every call, and has none of the code for sharing.
struct NoSharing {};

struct Sharing {
  static constexpr uint64_t kFreeBytes = 128 << 10, kBytesPerFileByte = 2, kLimitFactor = 16;

  Arena& scratch;
  uint64_t allowance;          // The bytes of bodies that are read before any is shared.
  uint64_t unfolded = 0;       // Those read so far.
  NameTable numbers{scratch};  // From all that a body depends on to its place in `bodies`, plus one.
  List<const Attribute*> bodies;
};

template <class Calls>
class Reader {
 public:
  Reader(const Message& file, Model& model, Store& store, Arena& scratch, Calls& calls)
      : store_(store),
        builder_(store, scratch),
        library_(file, model, builder_, store, scratch),
        calls_(calls),
        levels_(static_cast<Level*>(scratch.allocate_uninitialized(kMaxNesting + 1, sizeof(Level)))) {
    model.graph = read_graph(file.bytes(model::kGraph), {builder_.new_scope(nullptr)});
    model.values = builder_.finish_values();
  }

 private:
  static constexpr bool kShares = std::is_same_v<Calls, Sharing>;

  // What is being read at one depth of nesting. All depths would not fit a thread's stack of 128 KB.
  struct Level {
    Message graph, node, item;
  };

  const Message& open(Message Level::*part, Bytes bytes) {
    return *new (&(levels_[builder_.depth()].*part)) Message(bytes);
  }

  Graph read_graph(Bytes bytes, const Context& outer) {
    const Message& message = open(&Level::graph, bytes);
    builder_.require_room(message.count(graph::kNodes));
    const Scope scope = builder_.new_scope(&outer.scope);
    GraphBuilder::Draft draft = builder_.new_graph();
    for (const Bytes item : message.all(graph::kInitializers)) {
      builder_.add_initializer(scope, read_tensor(item, store_));
    }
    if (message.has(graph::kSparseInitializers)) {
      require_extra<Extra::kSparseWeights>();
      for (const Bytes item : message.all(graph::kSparseInitializers))
        builder_.add_initializer(scope, read_sparse_tensor(item, store_));
    }
    for (const Bytes item : message.all(graph::kInputs)) {
      builder_.add_input(draft, scope, open(&Level::item, item).text(value_info::kName));
    }
    define_outputs(message.all(graph::kNodes), scope, nullptr);

    const auto outputs = store_.array<ValueId>(message.count(graph::kOutputs));
    ValueId* next = outputs.data();
    for (const int field : {graph::kInputs, graph::kOutputs, graph::kValueInfo}) {
      for (const Bytes item : message.all(field)) {
        const Message& info = open(&Level::item, item);
        const std::string_view name = info.text(value_info::kName);
        if (const Type** type = builder_.untyped(scope, name))
          *type = read_type(info.bytes(value_info::kType), store_);
        if (field == graph::kOutputs) *next++ = builder_.resolve(scope, name);
      }
    }
    const Context context{scope, outer.call, outer.function, outer.caller};
    for (const Bytes item : message.all(graph::kNodes)) read_node(item, context, draft);
    return builder_.finish(draft, outputs);
  }

  // In a function, what `results` names is written straight to the caller's value.
  void define_outputs(Repeated nodes, const Scope& scope, const Scope* results) {
    for (const Bytes item : nodes) {
      for (const Bytes output : open(&Level::item, item).all(node::kOutputs)) {
        const std::string_view name = as_text(output);
        if (const ValueId id = results != nullptr ? builder_.find_local(*results, name) : kAbsent) {
          builder_.alias(scope, name, id);
        } else {
          builder_.define(scope, name);
        }
      }
    }
  }

  std::span<const ValueId> resolve_all(const Message& message, int field, const Scope& scope) {
    const auto ids = store_.array<ValueId>(message.count(field));
    ValueId* next = ids.data();
    for (const Bytes name : message.all(field)) *next++ = builder_.resolve(scope, as_text(name));
    return ids;
  }

  void read_node(Bytes bytes, const Context& context, GraphBuilder::Draft& draft) {
    const Message& message = open(&Level::node, bytes);
    Node result{.name = store_.copy(message.text(node::kName)),
                .domain = builder_.domain(message.text(node::kDomain)),
                .op = store_.copy(message.text(node::kOp)),
                .inputs = resolve_all(message, node::kInputs, context.scope),
                .outputs = resolve_all(message, node::kOutputs, context.scope)};
    if (Library::Function* function = built_with(Extra::kFunctions) ? library_.callee(message) : nullptr) {
      if constexpr (kShares) {
        if (share_call(result, message, *function, context, draft)) return;
      }
      return inline_call(result, message, *function, context, draft);
    }
    if constexpr (kShares) require(result.op != kSharedCall, "an operator's name starts with NUL");
    result.version = library_.version_of(result.domain);
    const auto attributes = store_.array<Attribute>(message.count(node::kAttributes));
    size_t count = 0;
    for (const Bytes item : message.all(node::kAttributes)) {
      const Message& attribute = open(&Level::item, item);
      attributes[count].name = store_.copy(attribute.text(attribute::kName));
      if (read_attribute(attribute, context, attributes[count])) ++count;
    }
    result.attributes = attributes.first(count);

    if (equals(result.op, "Constant") && equals(result.domain, kOnnxDomain.data())) {
      const Tensor& tensor = constant_of(result, store_);
      if (result.outputs[0] != kAbsent) builder_.value(result.outputs[0]).initializer = &tensor;
    } else {
      builder_.add_node(draft, result);
    }
  }

  // False for a reference to an attribute that the call leaves out and that has no default.
  bool read_attribute(const Message& message, const Context& context, Attribute& result) {
    if (const std::string_view name = message.text(attribute::kReference); !name.empty()) {
      require(built_with(Extra::kFunctions) && context.call != nullptr,
              "an attribute outside a function refers to another");
      return read_named(name, context.call->all(node::kAttributes), *context.caller, result) ||
             read_named(name, context.function->all(function::kDefaults), {builder_.new_scope(nullptr)},
                        result);
    }
    read_attribute_value(message, result, store_);
    const int field = message.has(attribute::kGraph) ? attribute::kGraph : attribute::kGraphs;
    if (message.has(field)) {
      use_extra<Extra::kSubgraphs>(store_.extras);
      Graph* next = store_.array<Graph>(message.count(field)).data();
      result.graph = next;
      result.graph_count = message.count(field);
      builder_.descend();
      for (const Bytes item : message.all(field)) *next++ = read_graph(item, context);
      builder_.ascend();
    }
    return true;
  }

  bool read_named(std::string_view name, Repeated attributes, const Context& context, Attribute& result) {
    for (const Bytes item : attributes) {
      store_.spend(sizeof(Message) / 8 + item.size());
      const Message& attribute = open(&Level::item, item);
      if (attribute.text(attribute::kName) == name) return read_attribute(attribute, context, result);
    }
    return false;
  }

  void inline_call(const Node& call, const Message& call_message, Library::Function& function,
                   const Context& caller, GraphBuilder::Draft& draft) {
    if (function.active) fail("function %s is recursive", call.op.data());
    builder_.require_room(library_.inlined_size(function));
    store_.spend(function.bytes.size());
    if constexpr (kShares) {
      calls_.unfolded += function.bytes.size();
      require(calls_.unfolded <= Sharing::kLimitFactor * calls_.allowance,
              "over the limit: calls with different attributes unfold to many times the file");
    }
    function.active = true;
    builder_.descend();

    const Message& body = open(&Level::graph, function.bytes);
    if (call.inputs.size() > body.count(function::kInputs) ||
        call.outputs.size() > body.count(function::kOutputs)) {
      fail("function %s is called with too many arguments", call.op.data());
    }
    const Scope scope = builder_.new_scope(nullptr), results = builder_.new_scope(nullptr);
    size_t index = 0;
    for (const Bytes name : body.all(function::kInputs)) {
      builder_.alias(scope, as_text(name), index < call.inputs.size() ? call.inputs[index++] : kAbsent);
    }
    Repeated name = body.all(function::kOutputs);
    for (const ValueId output : call.outputs) {
      if (output != kAbsent && builder_.find_local(results, as_text(*name)) == kAbsent) {
        builder_.alias(results, as_text(*name), output);
      }
      ++name;
    }
    define_outputs(body.all(function::kNodes), scope, &results);
    for (const Bytes item : body.all(function::kNodes))
      read_node(item, {scope, &call_message, &body, &caller}, draft);

    // A function may also hand back an input, or one result twice.
    const std::span<const ValueId> returned = resolve_all(body, function::kOutputs, scope);
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      if (call.outputs[i] == kAbsent || builder_.is_written(call.outputs[i])) continue;
      builder_.add_node(draft, {.name = call.name,
                                .domain = kOnnxDomain,
                                .op = "Identity",
                                .version = library_.version_of(kOnnxDomain),
                                .inputs = returned.subspan(i, 1),
                                .outputs = call.outputs.subspan(i, 1)});
    }
    builder_.ascend();
    function.active = false;
  }

  // False if the call is to be inlined.
  bool share_call(Node call, const Message& message, Library::Function& function, const Context& caller,
                  GraphBuilder::Draft& draft) {
    if (calls_.unfolded + function.bytes.size() <= calls_.allowance) return false;
    List<char> key;
    const auto append = [&](const auto& item) {
      for (size_t i = 0; i < sizeof item; ++i)
        key.push(calls_.scratch, reinterpret_cast<const char*>(&item)[i]);
    };
    append(function.bytes.data());
    for (const std::span<const ValueId> ids : {call.inputs, call.outputs}) {
      append(ids.size());
      for (const ValueId id : ids) append(id == kAbsent);
    }
    for (const Bytes item : message.all(node::kAttributes)) {
      const Bytes given = followed(item, caller);
      const Message value(given);
      if (value.has(attribute::kGraph) || value.has(attribute::kGraphs)) return false;  // It may capture.
      store_.spend(item.size() + given.size());
      for (const Bytes bytes : {item, given}) {
        append(bytes.size());
        for (const uint8_t byte : bytes) append(byte);
      }
    }
    const std::string_view name(key.span().data(), key.size());
    if (calls_.numbers.find(0, name) == 0) {
      const Attribute* body = &read_body(call, message, function, caller);
      calls_.bodies.push(calls_.scratch, body);
      calls_.numbers.at(0, name) = calls_.bodies.size();
    }
    call.op = kSharedCall;
    call.attributes = {calls_.bodies[calls_.numbers.find(0, name) - 1], 1};
    builder_.add_node(draft, call);
    return true;
  }

  // The attribute that a reference leads to; empty if there is none.
  Bytes followed(Bytes item, const Context& context) {
    const std::string_view name = Message(item).text(attribute::kReference);
    if (name.empty() || context.call == nullptr) return item;
    for (const bool is_default : {false, true}) {
      for (const Bytes other :
           is_default ? context.function->all(function::kDefaults) : context.call->all(node::kAttributes)) {
        store_.spend(sizeof(Message) / 8 + other.size());
        if (Message(other).text(attribute::kName) != name) continue;
        if (const Bytes found = is_default ? other : followed(other, *context.caller); !found.empty())
          return found;
        break;
      }
    }
    return {};
  }

  // The call inlined into a graph of its own, between new values.
  const Attribute& read_body(Node call, const Message& message, Library::Function& function,
                             const Context& caller) {
    GraphBuilder::Draft draft = builder_.new_graph();
    const auto renewed = [&](std::span<const ValueId> ids, GraphBuilder::Draft& owner) {
      const auto copies = store_.array<ValueId>(ids.size());
      for (size_t i = 0; i < ids.size(); ++i) {
        if (ids[i] != kAbsent)
          copies[i] = builder_.add_input(owner, builder_.new_scope(nullptr), builder_.value(ids[i]).name);
      }
      return copies;
    };
    GraphBuilder::Draft outside = draft;
    call.inputs = renewed(call.inputs, draft);
    call.outputs = renewed(call.outputs, outside);
    inline_call(call, message, function, caller, draft);
    Graph& body = store_.make<Graph>() = builder_.finish(draft, {});
    body.inputs = call.inputs;
    body.outputs = call.outputs;
    return store_.make<Attribute>() = {.name = "body", .graph = &body, .graph_count = 1};
  }

  Store& store_;
  GraphBuilder builder_;
  Library library_;
  Calls& calls_;
  Level* levels_;
};

template <class Calls>
Model& read(Bytes file, Arena& arena, Arena& scratch, Calls& calls) {
  require(!file.empty(), "the file is empty");
  const Message message(file);
  require(message.has(model::kGraph) && message.has(model::kOpsets),
          "the file is truncated or no ONNX model: it lacks a graph or its opsets");
  Store store(arena, file.size());
  Model& model = store.make<Model>();
  const Reader<Calls> reader(message, model, store, scratch, calls);
  model.extras = store.extras;
  for (const Bytes item : message.all(model::kMetadata)) {
    const Message property(item);
    take_metadata(property.text(entry::kKey), property.text(entry::kValue), model);
  }
  return model;
}

}  // namespace
}  // namespace onnx

const Model& read_onnx(Bytes file, Arena& arena, Arena& scratch) {
  onnx::NoSharing calls;
  return onnx::read(file, arena, scratch, calls);
}

const Model& survey_onnx(Bytes file, Arena& arena, Arena& scratch) {
  using onnx::Sharing;
  Sharing calls{scratch, Sharing::kFreeBytes + Sharing::kBytesPerFileByte * file.size()};
  Model& model = onnx::read(file, arena, scratch, calls);
  model.shares_bodies = !calls.bodies.empty();
  model.ir_version = Message(file).number(onnx::model::kIrVersion);
  return model;
}

const Tensor& read_tensor_proto(Bytes message, Arena& arena) {
  Store store(arena, message.size());
  return onnx::read_tensor(message, store);
}

}  // namespace opkiln::model
