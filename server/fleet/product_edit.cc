#include "server/fleet/product_edit.h"

#include <ctime>

#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/names.h"

namespace opkiln {

void check_attribution(const v1::Attribution& attribution) {
  constexpr int kMaxLabels = 1000;
  check_one_line("the author", attribution.author());
  if (attribution.labels_size() > kMaxLabels)
    refuse(Error::Kind::kOverLimit, "a change can have at most 1,000 labels");
  for (const std::string& label : attribution.labels()) {
    check_one_line("the label", label);
    if (label.find('=') == std::string::npos || label.starts_with('=')) {
      refuse(Error::Kind::kInvalid, "the label '{}' is not KEY=VALUE", label);
    }
  }
}

void stamp(v1::Change& change, const storage::ProductRecord& product) {
  change.set_revision(product.revision + 1);
  change.mutable_time()->set_seconds(std::time(nullptr));
}

ProductEdit::ProductEdit(Database& db, const WritePermit& permit, const v1::Attribution& attribution)
    : db_(db), product_(find_product(db, permit.product()).value()) {
  check_attribution(attribution);
  *change_.mutable_attribution() = attribution;
  change_.set_identity(permit.identity());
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
  stamp(change_, product_);
  add_history(db_, product_.id, change_.revision(), to_json(change_));
  *response.mutable_change() = change_;
  return response;
}

}  // namespace opkiln
