// The text in which usage gives a value's type. Besides the forms in usage.h there are "sparse(float)" and
// "opaque(domain,name)", and "*" may stand for any part.
#pragma once

#include <string>
#include <string_view>

#include "model/model.h"
#include "server/usage/usage.h"

namespace opkiln {

std::string type_text(const model::Type* type);

// kAnyType for kUndefined.
std::string_view type_text(ElementType element);

// kUndefined unless the text is that of a plain tensor.
ElementType tensor_element(std::string_view text);

inline bool is_known(std::string_view text) {
  return !text.empty() && text.find('*') == std::string_view::npos;
}

// What `container` ("seq", "map" or "optional") holds; `text` itself if it is no such container.
std::string_view unwrapped(std::string_view text, std::string_view container);

// The type of one of a row's arguments, following the rule in usage.h for those past the end.
std::string_view argument_type(const UsageRow& row, bool output, size_t index);

// "Conv", or "com.microsoft:FusedConv".
std::string qualified_name(std::string_view domain, std::string_view op);

// For messages: "node 'conv1' (Conv-11 on float, float)".
std::string describe_node(const UsageRow& row);

}  // namespace opkiln
