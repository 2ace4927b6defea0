// Small things that fleet/ and build/ share.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/error.h"

namespace google::protobuf {
class Message;
}

namespace opkiln {

// Asked now and then during a long wait: whether the caller has gone.
using Abandoned = std::function<bool()>;

template <class... Arguments>
[[noreturn]] void refuse(Error::Kind kind, fmt::format_string<Arguments...> format,
                         Arguments&&... arguments) {
  throw Error(kind, fmt::format(format, std::forward<Arguments>(arguments)...));
}

// What to tell the caller of any exception.
Error as_error(const std::exception& exception);

// Throws kNotFound, offering the nearest of the known names.
[[noreturn]] void refuse_unknown(std::string_view what, std::string_view name,
                                 std::span<const std::string> known);

// With the API's field names. The catalog holds reports in this form, and so does manifest.json.
std::string to_json(const google::protobuf::Message& message);
void parse_json(const std::string& json, google::protobuf::Message& message);

template <class Message>
Message from_json(const std::string& json) {
  Message message;
  parse_json(json, message);
  return message;
}

// Adds the items to a repeated field.
template <class Field, class Items>
void append(Field* field, const Items& items) {
  for (const auto& item : items) *field->Add() = item;
}

template <class Field>
std::vector<std::string> strings(const Field& field) {
  return {field.begin(), field.end()};
}

}  // namespace opkiln
