// Changing and listing products.
#include <map>

#include "client/command/output.h"

namespace opkiln::command {
namespace {

std::string describe(const v1::Change::Item& item) {
  if (item.action() == "set")
    return fmt::format("set {} to {}", item.subject(), item.detail().empty() ? "the default" : item.detail());
  if (item.action() != "budget") return item.action() + ' ' + item.subject();
  return fmt::format("budget for {}: {}", item.subject(),
                     item.detail() == "0" ? "none" : item.detail() + " bytes");
}

void print_operator_types(char sign, const google::protobuf::RepeatedPtrField<v1::OperatorType>& entries) {
  std::map<std::string, std::vector<std::string>> types;
  for (const v1::OperatorType& entry : entries)
    types[operator_name(entry.domain(), entry.op())].push_back(entry.type());
  for (const auto& [op, names] : types)
    fmt::print("  {} {}: {}\n", sign, printable(op), printable(join(names, ", ")));
}

int report(const v1::ChangeResponse& response, const Arguments& arguments) {
  warn(response.warnings());
  if (printed_json(arguments, response)) return 0;
  if (!response.has_change()) {
    fmt::print("{} is unchanged\n", arguments.product);
    return 0;
  }
  fmt::print("{} is at revision {}\n", arguments.product, response.change().revision());
  for (const v1::Change::Item& item : response.change().items())
    fmt::print("  {}\n", printable(describe(item)));
  if (!response.added().empty() || !response.removed().empty()) fmt::print("Operators and types:\n");
  print_operator_types('+', response.added());
  print_operator_types('-', response.removed());
  return 0;
}

std::string bytes_of_budget(uint64_t bytes, uint64_t budget) {
  return (bytes != 0 ? with_commas(bytes) : "none") + (budget != 0 ? " of " + with_commas(budget) : "");
}

std::string external_files_of(const v1::Member& member) {
  constexpr int kMostNamed = 2;
  if (member.external_files_size() > kMostNamed) return counted(member.external_files_size(), "file");
  std::vector<std::string> locations;
  for (const v1::ExternalFile& file : member.external_files()) locations.push_back(file.location());
  return join(locations, ", ");
}

int remove_members(Client& client, const Arguments& arguments, const std::string& prefix) {
  v1::RemoveMembersRequest request;
  request.set_product(arguments.product);
  for (const std::string& name : arguments.operands) request.add_names(prefix + name);
  *request.mutable_attribution() = attribution(arguments);
  return report(client.remove_members(request), arguments);
}

}  // namespace

int upload(Client& client, const Arguments& arguments) {
  std::vector<client::LocalFile> files = client::gather_files(arguments.operands, arguments.no_weights);
  if (!arguments.name.empty()) {
    if (files.size() != 1) throw std::runtime_error("--name is for a single file");
    files.front().name = arguments.name;
  }
  v1::UploadRequest::Header header;
  header.set_product(arguments.product);
  header.set_sync(arguments.sync);
  if (arguments.expected_revision) header.set_expected_revision(*arguments.expected_revision);
  *header.mutable_attribution() = attribution(arguments);

  StatusLine status("hashing");
  uint64_t bytes_sent = 0;
  const v1::ChangeResponse response = client.upload(
      header, files, [&](uint64_t sent, uint64_t total) { status.sending()(bytes_sent = sent, total); });
  status.show("");
  fmt::print(stderr, "sent {} for {}\n", counted(bytes_sent, "byte"), counted(files.size(), "file"));
  return report(response, arguments);
}

int remove(Client& client, const Arguments& arguments) {
  if (!arguments.whole_product) return remove_members(client, arguments, "");
  v1::ProductRequest request;
  request.set_product(arguments.product);
  if (!printed_json(arguments, client.remove_product(request)))
    fmt::print("{} is removed\n", arguments.product);
  return 0;
}

int pin(Client& client, const Arguments& arguments) {
  v1::PinRequest request;
  request.set_product(arguments.product);
  assign(request.mutable_kernels(), arguments.operands);
  *request.mutable_attribution() = attribution(arguments);
  return report(client.pin(request), arguments);
}

int unpin(Client& client, const Arguments& arguments) { return remove_members(client, arguments, "pin:"); }

int budget(Client& client, const Arguments& arguments) {
  v1::SetBudgetRequest request;
  request.set_product(arguments.product);
  if (arguments.of_models) {
    request.set_models_bytes(arguments.bytes);
  } else {
    if (arguments.bytes > UINT32_MAX) throw std::runtime_error("a library's budget must be below 4 GiB");
    request.set_target(arguments.target);
    request.set_bytes(arguments.bytes);
    request.set_of_drop_in(arguments.api == "onnxruntime");
  }
  *request.mutable_attribution() = attribution(arguments);
  return report(client.set_budget(request), arguments);
}

int set(Client& client, const Arguments& arguments) {
  if (arguments.ort_version.empty() && arguments.architectures.empty() && arguments.custom_ops.empty())
    throw std::runtime_error("--ort-version, --architectures or --custom-ops is required");
  v1::SetProductRequest request;
  request.set_product(arguments.product);
  const auto setting = [](const std::string& given) { return given == "default" ? "" : given; };
  if (!arguments.ort_version.empty()) request.set_ort_version(setting(arguments.ort_version));
  if (!arguments.architectures.empty())
    request.set_architectures(setting(join(arguments.architectures, ",")));
  if (!arguments.custom_ops.empty()) request.set_custom_ops(setting(join(arguments.custom_ops, ",")));
  *request.mutable_attribution() = attribution(arguments);
  return report(client.set_product(request), arguments);
}

int products(Client& client, const Arguments& arguments) {
  const v1::ListProductsResponse response = client.list_products();
  if (printed_json(arguments, response)) return 0;
  Table table({"PRODUCT", ">REVISION", ">MEMBERS", ">LIVE RELEASES", "ONNX RUNTIME", ">MODEL BYTES",
               "LIBRARY BYTES"});
  for (const v1::Product& product : response.products()) {
    std::vector<std::string> libraries;
    for (const v1::Product::TargetState& state : product.targets()) {
      std::vector<std::string> files;
      if (state.drop_in_bytes() != 0 || state.drop_in_budget() != 0)
        files.push_back("drop-in " + bytes_of_budget(state.drop_in_bytes(), state.drop_in_budget()));
      if (files.empty() || state.bytes() != 0 || state.budget() != 0)
        files.insert(files.begin(), bytes_of_budget(state.bytes(), state.budget()));
      libraries.push_back(state.target() + ": " + join(files, ", "));
    }
    if (!product.custom_ops().empty())
      libraries.push_back("the app supplies " + join(product.custom_ops(), ", "));
    if (product.has_obstacles()) libraries.emplace_back("cannot be built");
    table.add({product.name(), with_commas(product.revision()), with_commas(product.members()),
               with_commas(product.live_releases()),
               on_architectures(product.ort_version(), product.architectures()),
               bytes_of_budget(product.models_bytes(), product.models_budget()), join(libraries, "; ")});
  }
  table.print("There is no product yet. Start with: opkiln upload --product NAME MODEL");
  return 0;
}

int members(Client& client, const Arguments& arguments) {
  v1::ListMembersRequest request;
  arguments.release.empty() ? request.set_product(arguments.product) : request.set_release(arguments.release);
  const v1::ListMembersResponse response = client.list_members(request);
  if (printed_json(arguments, response)) return 0;
  Table table({"MEMBER", "FORMAT", ">BYTES", "DIGEST", "WEIGHTS IN", "WARNINGS"});
  for (const v1::Member& member : response.members()) {
    table.add({member.name(), member.format(), with_commas(whole_size(member)), short_digest(member.digest()),
               external_files_of(member), join(member.warnings(), "; ")});
  }
  table.print("It has no members.");
  return 0;
}

int revision(Client& client, const Arguments& arguments) {
  v1::Product found;
  for (const v1::ListProductsResponse all = client.list_products();
       const v1::Product& product : all.products()) {
    if (product.name() == arguments.product) found = product;
  }
  if (!printed_json(arguments, found)) fmt::print("{}\n", found.revision());
  return 0;
}

int history(Client& client, const Arguments& arguments) {
  v1::HistoryRequest request;
  request.set_product(arguments.product);
  request.set_limit(arguments.limit);
  const v1::HistoryResponse response = client.history(request);
  if (printed_json(arguments, response)) return 0;
  Table table({">REVISION", "TIME", "AUTHOR", "CHANGE", "LABELS", "SIGNED IN AS"});
  for (const v1::Change& change : response.changes()) {
    std::vector<std::string> cells{
        with_commas(change.revision()),           utc_time(change.time()), change.attribution().author(), "",
        join(change.attribution().labels(), " "), change.identity()};
    for (const v1::Change::Item& item : change.items()) {
      cells[3] = describe(item);
      table.add(std::exchange(cells, std::vector<std::string>(cells.size())));
    }
  }
  table.print();
  return 0;
}

int collect_garbage(Client& client, const Arguments& arguments) {
  const v1::CollectGarbageResponse response = client.collect_garbage();
  if (printed_json(arguments, response)) return 0;
  fmt::print("removed {} and {}, which frees {}; {} remain\n", counted(response.models_removed(), "model"),
             counted(response.builds_removed(), "build"), counted(response.bytes_freed(), "byte"),
             with_commas(response.bytes_stored()));
  return 0;
}

}  // namespace opkiln::command
