// Who uses what.
#include <algorithm>
#include <array>
#include <limits>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/condensed.h"
#include "server/fleet/fleet.h"
#include "server/fleet/names.h"
#include "server/fleet/ort_version.h"
#include "server/fleet/stored_usage.h"
#include "server/ort/derivation.h"
#include "storage/store.h"
#include "support/text.h"

namespace opkiln {
namespace {

uint32_t saturated(int64_t count) { return std::min<int64_t>(count, std::numeric_limits<uint32_t>::max()); }

template <class Items, class Item>
bool holds(const Items& items, const Item& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

struct KernelName {
  std::string domain, op, type;

  bool is_needed_by(const UsageRow& row) const {
    if (row.op != op || (!domain.empty() && row.domain != domain)) return false;
    const std::vector<std::string> types = types_in(row);
    return type.empty() || holds(types, type) || holds(types, kAnyType.text());
  }
};

const storage::ProductRecord& product_of(const std::vector<storage::ProductRecord>& products,
                                         const MemberUsage& member) {
  return *std::ranges::lower_bound(products, member.product, {}, &storage::ProductRecord::name);
}

std::vector<ort::NeededRow> needed_rows(const storage::ProductRecord& product, const Usage& usage) {
  return ort::needed_rows(runtime_of(product), architectures_of({&product, 1}), usage);
}

// The kernel's own operator, and those of the products' rows from which ONNX Runtime can derive it.
std::set<std::string> operators_leading_to(Database& db, const std::vector<storage::ProductRecord>& products,
                                           const KernelName& kernel) {
  std::set<std::string> operators{kernel.op};
  for (const MemberUsage& member : load_condensed(db, products)) {
    const storage::ProductRecord& product = product_of(products, member);
    for (const UsageRow& row : member.usage.rows) {
      for (const UsageRow& derived : ort::derived_from(runtime_of(product), architectures_of({&product, 1}),
                                                       member.usage.format, row)) {
        if (kernel.is_needed_by(derived)) operators.insert(row.op);
      }
    }
  }
  return operators;
}

KernelName kernel_named(Database& db, const Caller& caller, const std::string& text) {
  std::vector<std::string> parts = split(text, ':');
  const bool has_domain =
      parts.size() == 3 ||
      (parts.size() == 2 && (holds(parts[0], '.') || holds(known_domains(db, caller), parts[0])));
  if (parts.empty() || parts.size() > 3) {
    refuse(Error::Kind::kInvalid, "'{}' is not [DOMAIN:]OP[:TYPE]", printable(text));
  }
  if (has_domain) {
    check_domain(db, caller, parts[0]);
  } else {
    parts.emplace(parts.begin());
  }
  parts.resize(3);
  check_operator(db, caller, parts[1]);
  return {parts[0], parts[1], type_named(parts[2])};
}

v1::Use describe_use(const std::string& product, const std::string& member, const ort::NeededRow& needed) {
  const UsageRow& row = needed.row;
  constexpr std::array kOriginNames{"node", "expansion",          "saved optimization", "config",
                                    "pin",  "extended optimizer", "layout optimizer"};
  v1::Use use;
  use.set_product(product);
  use.set_member(member);
  use.set_domain(row.domain);
  use.set_op(row.op);
  use.set_version(row.version);
  append(use.mutable_inputs(), texts(row.inputs));
  append(use.mutable_outputs(), texts(row.outputs));
  for (const Feature feature : row.features) use.add_features(name_of(feature));
  use.set_origin(kOriginNames.at(static_cast<size_t>(row.origin)));
  use.set_nodes(saturated(row.nodes));
  append(use.mutable_node_names(), row.node_names);
  append(use.mutable_architectures(), ort::names_of(needed.only_on));
  return use;
}

v1::UsageResponse count(storage::Store& store, const Caller& caller, const v1::UsageRequest& request,
                        const std::string& release) {
  const auto& by = request.group_by();
  storage::UsageQuery query{.domain = request.domain(),
                            .op = request.op(),
                            .type = type_named(request.type()),
                            .by_product = holds(by, v1::UsageRequest::GROUPING_PRODUCT),
                            .by_member = holds(by, v1::UsageRequest::GROUPING_MODEL),
                            .by_operator = by.empty() || holds(by, v1::UsageRequest::GROUPING_OPERATOR)};
  const auto counts = store.catalog().read(caller.gone(), [&](Database& db) {
    if (release.empty()) {
      query.products = ids_of(products_named(db, caller, strings(request.products())));
    } else {
      query.release = release_named(db, caller, release).release.id;
    }
    if (!query.domain.empty()) check_domain(db, caller, query.domain);
    if (!query.op.empty()) check_operator(db, caller, query.op);
    return count_usage(db, query);
  });

  const bool row_for_each_type = holds(by, v1::UsageRequest::GROUPING_TYPE) || !query.type.empty();
  v1::UsageResponse response;
  v1::UsageResponse::Row* row = nullptr;
  for (const storage::UsageCount& count : counts) {
    const bool is_total = count.type.empty();
    if (is_total != row_for_each_type) {
      row = response.add_rows();
      row->set_product(count.product);
      row->set_model(count.member);
      if (query.by_operator) {
        row->set_domain(count.domain);
        row->set_op(count.op);
      }
      row->set_models(saturated(count.members));
      row->set_nodes(saturated(count.nodes));
    }
    if (row && !is_total) row->add_types(count.type);
  }
  return response;
}

}  // namespace

v1::UsageResponse Fleet::usage(const Caller& caller, const v1::UsageRequest& request) {
  return count(store_, caller, request, "");
}

v1::UsageResponse Fleet::release_usage(const Caller& caller, const std::string& release,
                                       const v1::UsageRequest& request) {
  if (holds(request.group_by(), v1::UsageRequest::GROUPING_PRODUCT)) {
    refuse(Error::Kind::kInvalid, "a release has only one product to group by");
  }
  return count(store_, caller, request, release);
}

v1::WhyResponse Fleet::member_uses(const Caller& caller, const std::string& product,
                                   const std::string& member) {
  v1::WhyResponse response;
  store_.catalog().read(caller.gone(), [&](Database& db) {
    const storage::ProductRecord record = product_named(db, caller, product);
    const auto found = find_member(db, record.id, member);
    if (!found) refuse_unknown("member", member, {});
    for (const ort::NeededRow& row : needed_rows(record, load_usage(db, found->model)))
      *response.add_uses() = describe_use(product, member, row);
  });
  return response;
}

v1::WhyResponse Fleet::why(const Caller& caller, const v1::WhyRequest& request) {
  catch_up(caller, strings(request.products()));
  v1::WhyResponse response;
  store_.catalog().read(caller.gone(), [&](Database& db) {
    const auto products = products_named(db, caller, strings(request.products()));
    const KernelName kernel = kernel_named(db, caller, request.kernel());
    for (const MemberUsage& member :
         load_operators(db, products, operators_leading_to(db, products, kernel))) {
      for (const ort::NeededRow& needed : needed_rows(product_of(products, member), member.usage)) {
        if (kernel.is_needed_by(needed.row))
          *response.add_uses() = describe_use(member.product, member.name, needed);
      }
    }
  });
  return response;
}

}  // namespace opkiln
