// Domains of custom operators, libraries of them, and their kernels for a session's nodes.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "base/word_list.h"
#include "custom/call.h"
#include "onnxruntime_api/custom/custom_op.h"
#include "onnxruntime_api/sessions.h"

namespace opkiln::onnxruntime {

// Its name follows it.
struct Domain {
  const char* name() const { return reinterpret_cast<const char*>(this + 1); }

  Overload* operators;  // Without kernels, in the order of their adding.
};

namespace {

struct NodeState {
  const KernelInfo* node;
  Overload* overloads;
};

Status* append(Overload*& list, const Overload& overload) {
  Overload** end = &list;
  while (*end != nullptr) end = &(*end)->next;
  return hand_out(overload, end);
}

Status* CreateCustomOpDomain(const char* name, Domain** out) {
  *out = static_cast<Domain*>(std::calloc(1, sizeof(Domain) + std::strlen(name) + 1));
  if (*out == nullptr) return out_of_memory();
  std::memcpy(*out + 1, name, std::strlen(name));
  return nullptr;
}

void ReleaseCustomOpDomain(Domain* domain) {
  while (domain != nullptr && domain->operators != nullptr)
    std::free(std::exchange(domain->operators, domain->operators->next));
  std::free(domain);
}

Status* CustomOpDomain_Add(Domain* domain, const CustomOp* op) { return append(domain->operators, {op}); }

Status* AddCustomOpDomain(Options* options, const Domain* domain) {
  if (Status* status = options->add(Options::Kind::kDomain, domain->name(), "")) return status;
  return answer(&options->entries->domain, domain);
}

// `library` is null for the program and all that it has loaded.
Status* call_registration(Options* options, void* library, const char* name) {
  auto* function = reinterpret_cast<Status* (*)(Options*, const void*)>(os::find_function(library, name));
  if (function == nullptr) return complain(Code::kInvalidArgument, "there is no function %s to call", name);
  return catching([&] { return function(options, OrtGetApiBase()); });
}

Status* RegisterCustomOpsLibrary(Options* options, const char* path, void** library) {
  if (path == nullptr) return complain(Code::kInvalidArgument, "the library's path is NULL or no path");
  const char* problem = nullptr;
  *library = os::load_library(path, problem);
  if (*library == nullptr) return complain(Code::kFail, "cannot load %s: %s", path, problem);
  return call_registration(options, *library, "RegisterCustomOps");
}

// It stays loaded, as any session may outlast the options.
Status* RegisterCustomOpsLibrary_V2(Options* options, const os::NativeChar* path) {
  char room[os::kMaxPath];
  void* library = nullptr;
  return RegisterCustomOpsLibrary(options, path != nullptr ? os::from_native(path, room) : nullptr, &library);
}

Status* RegisterCustomOpsUsingFunction(Options* options, const char* name) {
  return call_registration(options, nullptr, name != nullptr ? name : "");
}

bool serves(const CustomOp& op, std::string_view name, int opset) {
  const char* provider = op.provider != nullptr ? op.provider(&op) : nullptr;
  if (!equals(name, op.name(&op)) || (provider != nullptr && !equals(provider, "CPUExecutionProvider")))
    return false;
  return op.version < CustomOp::kHasOpsets || ((op.first_opset == nullptr || op.first_opset(&op) <= opset) &&
                                               (op.last_opset == nullptr || opset <= op.last_opset(&op)));
}

void each_operator(const Options& options, std::string_view domain, std::string_view name, int opset,
                   FunctionRef<void(const CustomOp&)> visit) {
  for (const Options::Entry* entry = options.entries; entry != nullptr; entry = entry->next) {
    if (entry->kind != Options::Kind::kDomain || !is_domain(entry->key, domain)) continue;
    for (const Overload* each = entry->domain->operators; each != nullptr; each = each->next) {
      if (serves(*each->op, name, opset)) visit(*each->op);
    }
  }
}

// As our callbacks return it.
int outcome(Status* status, opkiln_error* error) {
  if (status == nullptr) return 1;
  std::snprintf(error->message, sizeof error->message, "%s", status->message);
  ReleaseStatus(status);
  return 0;
}

void destroy_state(void* erased) {
  auto* state = static_cast<NodeState*>(erased);
  while (const Overload* overload = state->overloads) {
    overload->op->destroy(overload->kernel);
    std::free(std::exchange(state->overloads, overload->next));
  }
  std::free(state);
}

Status* add_kernel(NodeState& state, const CustomOp& op) {
  Overload overload = {&op};
  Status* status = catching([&]() -> Status* {
    if (op.version >= CustomOp::kHasStatuses && op.create_v2 != nullptr)
      return op.create_v2(&op, &api(), state.node, &overload.kernel);
    return answer(&overload.kernel, op.create(&op, &api(), state.node));
  });
  if (status == nullptr && (status = append(state.overloads, overload)) != nullptr)
    op.destroy(overload.kernel);
  return status;
}

// The model may leave the types open, so a kernel is made of each operator that could fit.
int create_state(const opkiln_node* node, void** options_then_state, opkiln_error* error) {
  NodeState* state = nullptr;
  if (Status* status = hand_out({node}, &state)) return outcome(status, error);
  Status *status = nullptr, *misfit = nullptr;
  each_operator(*static_cast<const Options*>(*options_then_state), node->domain, node->op, node->opset,
                [&](const CustomOp& op) {
                  ReleaseStatus(std::exchange(misfit, check_inputs(op, node->inputs, node->input_count)));
                  if (misfit == nullptr && status == nullptr) status = add_kernel(*state, op);
                });
  if (status == nullptr && state->overloads == nullptr) std::swap(status, misfit);
  ReleaseStatus(misfit);
  *options_then_state = state;
  if (status != nullptr) destroy_state(state);
  return outcome(status, error);
}

int compute_node(void* erased, const opkiln_tensor* inputs, size_t count, opkiln_call* call,
                 opkiln_error* error) {
  const auto& [node, overloads] = *static_cast<const NodeState*>(erased);
  for (const Overload* overload = overloads;; overload = overload->next) {
    Status* misfit = check_inputs(*overload->op, inputs, count);
    if (misfit == nullptr) return outcome(compute(*overload, *node, inputs, *call), error);
    if (overload->next == nullptr) return outcome(misfit, error);
    ReleaseStatus(misfit);
  }
}

}  // namespace

void register_domains(Session& session, const Options& options) {
  const opkiln_operator adapter = {.compute = compute_node,
                                   .create = create_state,
                                   .destroy = destroy_state,
                                   .data = const_cast<Options*>(&options)};
  const auto find = [&](const model::Node& node) {
    const opkiln_operator* found = nullptr;
    each_operator(options, node.domain, node.op, node.version, [&](const CustomOp&) { found = &adapter; });
    return found;
  };
  register_operators(session.weights(), find, DeclaredShapes::kIgnored);
}

void add_custom_operators(Table& table) {
  table.set(26, CreateCustomOpDomain);
  table.set(27, CustomOpDomain_Add);
  table.set(28, AddCustomOpDomain);
  table.set(29, RegisterCustomOpsLibrary);
  table.set(101, ReleaseCustomOpDomain);
  table.set(228, RegisterCustomOpsLibrary_V2);
  table.set(229, RegisterCustomOpsUsingFunction);
  add_kernel_infos(table);
  add_kernel_contexts(table);
}

}  // namespace opkiln::onnxruntime
