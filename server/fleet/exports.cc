// Configs and headers.
#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/condensed.h"
#include "server/fleet/export_source.h"
#include "server/fleet/fleet.h"
#include "server/fleet/names.h"
#include "server/fleet/product_state.h"
#include "server/fleet/stored_usage.h"
#include "server/ort/loading.h"
#include "storage/store.h"
#include "support/text.h"

namespace opkiln {
namespace {

v1::ExportResponse respond(ort::Export exported, std::string_view version = "",
                           const std::vector<std::string>& first_warnings = {}) {
  v1::ExportResponse response;
  response.set_text(std::move(exported.text));
  response.set_ort_version(std::string(version));
  append(response.mutable_warnings(), first_warnings);
  append(response.mutable_warnings(), exported.warnings);
  return response;
}

v1::ExportResponse frozen(storage::Store& store, const Caller& caller, const v1::ExportRequest& request,
                          std::string storage::ReleaseExports::*text) {
  if (!request.products().empty() || request.options().ByteSizeLong() > 0) {
    refuse(Error::Kind::kInvalid, "a release's exports are frozen, and take no other products or options");
  }
  return store.catalog().read(caller.gone(), [&](Database& db) {
    const storage::ReleaseRecord release = release_named(db, caller, request.release()).release;
    const bool is_ours = text == &storage::ReleaseExports::opkiln_header;
    return respond({release_exports(db, release.id).*text}, is_ours ? "" : release.ort_version);
  });
}

ExportSource source_of(storage::Store& store, RecentPlans& recent, const Caller& caller,
                       const v1::ExportRequest& request) {
  return store.catalog().read(caller.gone(), [&](Database& db) {
    return ExportSource(db, products_named(db, caller, strings(request.products())), request.options(),
                        &recent);
  });
}

v1::ExportResponse our_header(storage::Store& store, const Caller& caller, const v1::ExportRequest& request) {
  if (request.options().no_types()) refuse(Error::Kind::kInvalid, "our own header always lists types");
  if (!request.options().architectures().empty())
    refuse(Error::Kind::kInvalid, "our own header is the same for all architectures");
  if (!request.options().ort_version().empty())
    refuse(Error::Kind::kInvalid, "our own header is for no version of ONNX Runtime");
  std::vector<std::string> listed;
  const auto members = store.catalog().read(caller.gone(), [&](Database& db) {
    const auto products = products_named(db, caller, strings(request.products()));
    for (const storage::ProductRecord& product : products) listed.push_back(product.custom_ops);
    return load_members(db, products);
  });
  const CustomOps custom(join(listed, ","));
  const Selection selection =
      select_within(members, parse_global_types(request.options().global_types()), Optimize::kSpeed, custom);
  return respond({selection_header(selection), describe_misses(misses(selection, members, custom))});
}

ort::ExportOptions parse_options(const v1::ExportOptions& requested, const OrtVersion& version,
                                 std::span<const storage::ProductRecord> products) {
  return {.stock = requested.stock(),
          .optimization = parse_optimization(requested.ort_optimization()),
          .global_types = parse_global_types(requested.global_types()),
          .no_types = requested.no_types(),
          .runtime = version.runtime,
          .is_pinned = version.is_pinned,
          .architectures = requested.architectures().empty()
                               ? architectures_of(products)
                               : ort::parse_architectures(strings(requested.architectures()))};
}

}  // namespace

std::optional<TypeSet> parse_global_types(const google::protobuf::RepeatedPtrField<std::string>& names) {
  if (names.empty()) return {};
  return ort::parse_types(strings(names));
}

ort::Optimization parse_optimization(v1::OrtOptimization level) {
  return level == v1::ORT_OPTIMIZATION_NONE       ? ort::Optimization::kNone
         : level == v1::ORT_OPTIMIZATION_EXTENDED ? ort::Optimization::kExtended
                                                  : ort::Optimization::kAll;
}

ExportSource::ExportSource(Database& db, const std::vector<storage::ProductRecord>& products,
                           const v1::ExportOptions& requested, RecentPlans* recent)
    : version(requested.ort_version(), products), options(parse_options(requested, version, products)) {
  Condensed condensed(db, products);
  citations_ = std::move(condensed.citations);
  // One product's plan is quickly made, and would only crowd out the fleet's.
  if (recent != nullptr && products.size() > 1 && !options.global_types)
    plan_ = recent->plan(db, ids_of(products), condensed.parts, options);
  if (plan_) return;
  members_ = condensed.load(db);
  // A refusal must name every member that it concerns, which takes each member's own rows.
  if (options.global_types ||
      (version.is_pinned && !ort::unloadable(*version.runtime, options.architectures, members_).empty()))
    members_ = load_members(db, products);
}

ExportSource::ExportSource(const storage::ProductRecord& product, std::vector<MemberUsage> members,
                           const v1::ExportOptions& requested)
    : version(requested.ort_version(), {&product, 1}),
      options(parse_options(requested, version, {&product, 1})),
      citations_(members),
      members_(std::move(members)) {}

const ort::Plan& ExportSource::plan() {
  if (!plan_) plan_ = ort::plan_export(members_, options);
  return *plan_;
}

v1::ExportResponse ExportSource::config() {
  return respond(write_config(plan(), *version.runtime, citations_), version.runtime->version(),
                 version.warnings);
}

v1::ExportResponse ExportSource::header() {
  return respond(write_header(plan(), *version.runtime, citations_), version.runtime->version(),
                 version.warnings);
}

v1::ExportResponse Fleet::config(const Caller& caller, const v1::ExportRequest& request) {
  if (!request.release().empty()) return frozen(store_, caller, request, &storage::ReleaseExports::config);
  const std::vector<std::string> warnings = catch_up(caller, strings(request.products()));
  v1::ExportResponse response = source_of(store_, recent_plans_, caller, request).config();
  append(response.mutable_warnings(), warnings);
  return response;
}

v1::ExportResponse Fleet::header(const Caller& caller, const v1::HeaderRequest& request) {
  using storage::ReleaseExports;
  const v1::ExportRequest& source = request.source();
  const bool ours = request.runtime() == v1::RUNTIME_OPKILN;
  if (ours && request.has_into())
    refuse(Error::Kind::kInvalid, "only ONNX Runtime's header goes into a file");
  v1::ExportResponse response;
  if (!source.release().empty()) {
    response =
        frozen(store_, caller, source, ours ? &ReleaseExports::opkiln_header : &ReleaseExports::ort_header);
  } else {
    const std::vector<std::string> warnings = catch_up(caller, strings(source.products()));
    response =
        ours ? our_header(store_, caller, source) : source_of(store_, recent_plans_, caller, source).header();
    append(response.mutable_warnings(), warnings);
  }
  if (request.has_into()) response.set_text(ort::replace_between_markers(request.into(), response.text()));
  return response;
}

v1::NeededResponse Fleet::needed(const Caller& caller, const v1::NeededRequest& request) {
  constexpr std::array kReasonNames{"used",      "always kept", "global list",
                                    "untracked", "type unused", "operator unused"};
  v1::NeededResponse response;
  append(response.mutable_warnings(), catch_up(caller, strings(request.products())));
  std::vector<MemberUsage> members;
  std::vector<storage::ProductRecord> products;
  store_.catalog().read(caller.gone(), [&](Database& db) {
    products = products_named(db, caller, strings(request.products()));
    members = load_members(db, products);
  });
  const OrtVersion version(request.options().ort_version(), products);
  const ort::Need need =
      ort::needed(members, request.op(), request.type(), parse_options(request.options(), version, products));
  response.set_ort_version(std::string(version.runtime->version()));
  append(response.mutable_warnings(), version.warnings);
  response.set_needed(need.needed);
  response.set_reason(kReasonNames.at(static_cast<size_t>(need.reason)));
  response.set_explanation(need.explanation);
  append(response.mutable_members(), need.members);
  return response;
}

}  // namespace opkiln
