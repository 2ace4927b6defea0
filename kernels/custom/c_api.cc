// The functions of opkiln_operators.h.
#include "api/report.h"
#include "api/session.h"
#include "base/word_list.h"
#include "custom/call.h"

int opkiln_register(opkiln_session* session, const opkiln_operator* operators, size_t count,
                    opkiln_error* error) {
  using namespace opkiln;
  const auto find = [&](const model::Node& node) -> const opkiln_operator* {
    for (const opkiln_operator& each : std::span(operators, count)) {
      require(each.domain != nullptr && each.op != nullptr, "an operator has no domain or no name");
      if (is_domain(each.domain, node.domain) && equals(node.op, each.op)) return &each;
    }
    return nullptr;
  };
  return report(error, [&] {
    require(session != nullptr && (operators != nullptr || count == 0), "an argument is NULL");
    register_operators(session->weights(), find, DeclaredShapes::kBinding);
  });
}

int opkiln_set_output(opkiln_call* call, size_t index, const opkiln_tensor* value) {
  return call->set(index, value);
}

void* opkiln_make_output(opkiln_call* call, size_t index, int32_t type, int32_t rank, const int64_t* dims) {
  return call->make(index, {.type = type, .rank = rank, .dims = dims});
}
