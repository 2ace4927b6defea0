#include "server/fleet/product_edit.h"

#include <ctime>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/names.h"
#include "storage/rollups.h"

namespace opkiln {

ProductEdit::ProductEdit(Database& db, const WritePermit& permit, const v1::Attribution& attribution)
    : db_(db), product_(find_product(db, permit.product()).value()), before_(operator_types()) {
  check_one_line("the author", attribution.author());
  for (const std::string& label : attribution.labels()) {
    check_one_line("the label", label);
    if (label.find('=') == std::string::npos || label.starts_with('=')) {
      refuse(Error::Kind::kInvalid, "the label '{}' is not KEY=VALUE", label);
    }
  }
  *change_.mutable_attribution() = attribution;
}

ProductEdit::OperatorTypes ProductEdit::operator_types() {
  OperatorTypes used;
  for (const auto& row : count_usage(db_, {.products = {product_.id}, .by_operator = true})) {
    if (!row.type.empty()) used.emplace(row.domain, row.op, row.type);
  }
  return used;
}

void ProductEdit::put_member(const std::string& name, const storage::ModelRecord& model) {
  const auto old = find_member(db_, product_.id, name);
  if (old && old->model == model.id) return;
  if (old) detach(db_, {product_.id, name, old->model});
  attach(db_, {product_.id, name, model.id});
  note(old ? "replace" : "add", name, model.digest);
}

void ProductEdit::remove_member(const storage::MemberRecord& member) {
  detach(db_, {product_.id, member.name, member.model});
  note("remove", member.name, member.digest);
}

void ProductEdit::note(const std::string& action, const std::string& subject, const std::string& detail) {
  v1::Change::Item& item = *change_.add_items();
  item.set_action(action);
  item.set_subject(subject);
  item.set_detail(detail);
}

v1::ChangeResponse ProductEdit::finish() {
  v1::ChangeResponse response;
  if (change_.items().empty()) return response;
  change_.set_revision(product_.revision + 1);
  change_.mutable_time()->set_seconds(std::time(nullptr));
  add_history(db_, product_.id, change_.revision(), to_json(change_));
  *response.mutable_change() = change_;

  const auto list_difference = [](const OperatorTypes& these, const OperatorTypes& without, auto* list) {
    for (const auto& used : these) {
      if (without.contains(used)) continue;
      v1::OperatorType& entry = *list->Add();
      std::tie(*entry.mutable_domain(), *entry.mutable_op(), *entry.mutable_type()) = used;
    }
  };
  const OperatorTypes after = operator_types();
  list_difference(after, before_, response.mutable_added());
  list_difference(before_, after, response.mutable_removed());
  return response;
}

}  // namespace opkiln
