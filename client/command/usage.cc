// Queries and exports.
#include <google/protobuf/struct.pb.h>

#include <map>

#include "client/command/output.h"

namespace opkiln::command {
namespace {

v1::ExportRequest export_request(const Arguments& arguments) {
  v1::ExportRequest request;
  assign(request.mutable_products(), arguments.products);
  request.set_release(arguments.release);
  *request.mutable_options() = export_options(arguments);
  return request;
}

int deliver(const v1::ExportResponse& response, const Arguments& arguments) {
  warn(response.warnings());
  if (!arguments.into.empty()) {
    replace_file(arguments.into, response.text());
  } else if (!arguments.output.empty()) {
    write_file(arguments.output, response.text());
  } else if (arguments.json) {
    // The response itself would show its text in Base64.
    google::protobuf::Struct readable;
    (*readable.mutable_fields())["text"].set_string_value(response.text());
    (*readable.mutable_fields())["ort_version"].set_string_value(response.ort_version());
    google::protobuf::ListValue& warnings = *(*readable.mutable_fields())["warnings"].mutable_list_value();
    for (const std::string& warning : response.warnings()) warnings.add_values()->set_string_value(warning);
    printed_json(arguments, readable);
  } else {
    fmt::print("{}", response.text());
  }
  return 0;
}

std::string signature_of(const v1::Use& use) {
  if (use.inputs().empty() && use.outputs().empty()) return "*";
  const auto listed = [](const auto& types) {
    std::vector<std::string> names;
    for (const std::string& type : types) names.push_back(type.empty() ? "-" : type);
    return join(names, ", ");
  };
  return use.outputs().empty() ? listed(use.inputs()) : listed(use.inputs()) + " -> " + listed(use.outputs());
}

}  // namespace

int usage(Client& client, const Arguments& arguments) {
  const std::map<std::string, v1::UsageRequest::Grouping> groupings{
      {"operator", v1::UsageRequest::GROUPING_OPERATOR},
      {"type", v1::UsageRequest::GROUPING_TYPE},
      {"product", v1::UsageRequest::GROUPING_PRODUCT},
      {"model", v1::UsageRequest::GROUPING_MODEL}};
  v1::UsageRequest request;
  assign(request.mutable_products(), arguments.products);
  request.set_domain(arguments.domain);
  request.set_op(arguments.op);
  request.set_type(arguments.type);
  for (const std::string& name : arguments.by) request.add_group_by(groupings.at(name));
  const v1::UsageResponse response = client.usage(request);
  if (printed_json(arguments, response)) return 0;

  Table table({"PRODUCT", "MODEL", "OPERATOR", "TYPES", ">MODELS", ">NODES"});
  for (const v1::UsageResponse::Row& row : response.rows()) {
    table.add({row.product(), row.model(), operator_name(row.domain(), row.op()), join(row.types(), ", "),
               row.model().empty() ? with_commas(row.models()) : "", with_commas(row.nodes())});
  }
  table.print("Nothing matches.");
  return 0;
}

int why(Client& client, const Arguments& arguments) {
  v1::WhyRequest request;
  assign(request.mutable_products(), arguments.products);
  request.set_kernel(arguments.operands.front());
  const v1::WhyResponse response = client.why(request);
  if (printed_json(arguments, response)) return 0;

  Table table(
      {"PRODUCT", "MEMBER", "OPERATOR", ">VERSION", "TYPES", "FEATURES", "ORIGIN", ">NODES", "NAMES"});
  for (const v1::Use& use : response.uses()) {
    table.add({use.product(), use.member(), operator_name(use.domain(), use.op()),
               std::to_string(use.version()), signature_of(use), join(use.features(), ", "),
               on_architectures(use.origin(), use.architectures()),
               use.nodes() ? with_commas(use.nodes()) : "", join(use.node_names(), ", ")});
  }
  table.print("No member needs " + request.kernel() + '.');
  return 0;
}

int config(Client& client, const Arguments& arguments) {
  return deliver(client.config(export_request(arguments)), arguments);
}

int header(Client& client, const Arguments& arguments) {
  v1::HeaderRequest request;
  *request.mutable_source() = export_request(arguments);
  request.set_runtime(runtime(arguments));
  if (!arguments.into.empty()) request.set_into(read_file(arguments.into));
  return deliver(client.header(request), arguments);
}

int needed(Client& client, const Arguments& arguments) {
  v1::NeededRequest request;
  assign(request.mutable_products(), arguments.products);
  request.set_op(arguments.op);
  request.set_type(arguments.type);
  *request.mutable_options() = export_options(arguments);
  const v1::NeededResponse response = client.needed(request);
  warn(response.warnings());
  if (printed_json(arguments, response)) return 0;
  fmt::print("{}: {} (ONNX Runtime {})\n", response.needed() ? "needed" : "not needed",
             printable_lines(response.explanation()), response.ort_version());
  return 0;
}

}  // namespace opkiln::command
