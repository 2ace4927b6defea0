// Configs and headers.
#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/export_source.h"
#include "server/fleet/fleet.h"
#include "server/fleet/names.h"
#include "server/fleet/product_state.h"
#include "server/fleet/stored_usage.h"
#include "storage/store.h"

namespace opkiln {
namespace {

v1::ExportResponse respond(ort::Export exported) {
  v1::ExportResponse response;
  response.set_text(std::move(exported.text));
  append(response.mutable_warnings(), exported.warnings);
  return response;
}

storage::ReleaseExports frozen_exports(storage::Store& store, const Caller& caller,
                                       const v1::ExportRequest& request) {
  if (!request.products().empty() || request.options().ByteSizeLong() > 0) {
    refuse(Error::Kind::kInvalid, "a release's exports are frozen, and take no other products or options");
  }
  return store.catalog().read(caller.gone(), [&](Database& db) {
    return release_exports(db, release_named(db, caller, request.release()).release.id);
  });
}

ExportSource source_of(storage::Store& store, const Caller& caller, const v1::ExportRequest& request) {
  return store.catalog().read(caller.gone(), [&](Database& db) {
    return ExportSource(db, products_named(db, caller, strings(request.products())), request.options());
  });
}

std::vector<MemberUsage> members_of(storage::Store& store, const Caller& caller,
                                    const std::vector<std::string>& products) {
  return store.catalog().read(
      caller.gone(), [&](Database& db) { return load_members(db, products_named(db, caller, products)); });
}

ort::Export our_header(storage::Store& store, const Caller& caller, const v1::ExportRequest& request) {
  if (!request.release().empty()) return {frozen_exports(store, caller, request).opkiln_header};
  if (request.options().no_types()) refuse(Error::Kind::kInvalid, "our own header always lists types");
  const auto members = members_of(store, caller, strings(request.products()));
  const Selection selection = select_within(members, parse_global_types(request.options().global_types()));
  return {selection_header(selection), describe_misses(selection, members)};
}

ort::Export ort_header(storage::Store& store, const Caller& caller, const v1::ExportRequest& request) {
  if (!request.release().empty()) return {frozen_exports(store, caller, request).ort_header};
  const ExportSource source = source_of(store, caller, request);
  return ort::export_header(source.members, source.options);
}

}  // namespace

std::optional<TypeSet> parse_global_types(const google::protobuf::RepeatedPtrField<std::string>& names) {
  if (names.empty()) return {};
  return ort::parse_types(strings(names));
}

ort::ExportOptions parse_options(const v1::ExportOptions& requested) {
  ort::ExportOptions options{.stock = requested.stock(),
                             .global_types = parse_global_types(requested.global_types()),
                             .no_types = requested.no_types()};
  if (requested.ort_optimization() == v1::ORT_OPTIMIZATION_NONE)
    options.optimization = ort::Optimization::kNone;
  if (requested.ort_optimization() == v1::ORT_OPTIMIZATION_EXTENDED) {
    options.optimization = ort::Optimization::kExtended;
  }
  return options;
}

// A refusal of global types must name every member that they break, which takes each member's own rows.
ExportSource::ExportSource(Database& db, const std::vector<storage::ProductRecord>& products,
                           const v1::ExportOptions& requested)
    : options(parse_options(requested)),
      members(options.global_types ? load_members(db, products) : load_condensed(db, products)) {}

v1::ExportResponse Fleet::config(const Caller& caller, const v1::ExportRequest& request) {
  if (!request.release().empty()) return respond({frozen_exports(store_, caller, request).config});
  const ExportSource source = source_of(store_, caller, request);
  return respond(ort::export_config(source.members, source.options));
}

v1::ExportResponse Fleet::header(const Caller& caller, const v1::HeaderRequest& request) {
  const bool ours = request.runtime() == v1::RUNTIME_OPKILN;
  if (ours && request.has_into())
    refuse(Error::Kind::kInvalid, "only ONNX Runtime's header goes into a file");
  ort::Export header =
      ours ? our_header(store_, caller, request.source()) : ort_header(store_, caller, request.source());
  if (request.has_into()) header.text = ort::replace_between_markers(request.into(), header.text);
  return respond(std::move(header));
}

v1::NeededResponse Fleet::needed(const Caller& caller, const v1::NeededRequest& request) {
  constexpr std::array kReasonNames{"used",      "always kept", "global list",
                                    "untracked", "type unused", "operator unused"};
  const ort::Need need = ort::needed(members_of(store_, caller, strings(request.products())), request.op(),
                                     request.type(), parse_options(request.options()));
  v1::NeededResponse response;
  response.set_needed(need.needed);
  response.set_reason(kReasonNames.at(static_cast<size_t>(need.reason)));
  response.set_explanation(need.explanation);
  append(response.mutable_members(), need.members);
  return response;
}

}  // namespace opkiln
