#include "server/base/messages.h"

#include <google/protobuf/util/json_util.h>

#include "server/base/refusal.h"

namespace opkiln {

std::string to_json(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = options.always_print_primitive_fields = options.preserve_proto_field_names = true;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok()) refuse(Error::Kind::kInternal, "cannot write JSON: {}", status.ToString());
  return json;
}

void parse_json(const std::string& json, google::protobuf::Message& message) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  const auto status = google::protobuf::util::JsonStringToMessage(json, &message, options);
  if (!status.ok()) refuse(Error::Kind::kInternal, "damaged JSON in the catalog: {}", status.ToString());
}

}  // namespace opkiln
