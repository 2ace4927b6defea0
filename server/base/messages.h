// Helpers for the API's protobuf messages.
#pragma once

#include <string>
#include <vector>

namespace google::protobuf {
class Message;
}

namespace opkiln {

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
