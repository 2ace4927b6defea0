#include "runtime/own_node.h"

#include "base/failure.h"
#include "model/attributes.h"
#include "runtime/recorder.h"

namespace opkiln {

Program& OwnNode::subgraph(const char* attribute) {
  const model::Node& node = *recorder_.operation.node;
  const model::Attribute* found = model::Attributes(node).find(attribute);
  if (found == nullptr || found->graph == nullptr) fail("attribute %s must be a graph", attribute);
  Program& body = *recorder_.operation.subgraphs[found - node.attributes.data()];
  body.forget();
  return body;
}

const void* OwnNode::detail() const { return recorder_.operation.detail; }

}  // namespace opkiln
