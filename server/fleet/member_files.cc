#include "server/fleet/member_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "server/base/messages.h"
#include "server/fleet/stored_usage.h"
#include "server/libraries/absent_files.h"
#include "support/text.h"

namespace opkiln {
namespace {

storage::Weights all_weights_of(const v1::Member& member) {
  storage::Weights weights;
  for (const v1::ExternalFile& file : member.external_files())
    weights.push_back({file.location(), file.digest(), static_cast<int64_t>(file.size()), file.withheld()});
  std::ranges::sort(weights);
  return weights;
}

auto describe_weights(const storage::Weights& weights) {
  google::protobuf::RepeatedPtrField<v1::ExternalFile> files;
  for (const auto& [location, digest, size, withheld] : weights) {
    v1::ExternalFile& file = *files.Add();
    file.set_location(location);
    file.set_digest(digest);
    file.set_size(size);
    file.set_withheld(withheld);
  }
  return files;
}

}  // namespace

storage::Weights weights_of(const v1::Member& member, std::span<const ExternalFile> named) {
  storage::Weights weights = all_weights_of(member);
  std::erase_if(weights, [&](const storage::WeightFile& file) {
    return !std::ranges::binary_search(named, file.location, {}, &ExternalFile::location);
  });
  return weights;
}

storage::MemberRecord member_record(storage::Database& db, const v1::Member& member) {
  const auto model = find_model(db, member.digest());
  if (!model)
    return {member.name(), {.digest = member.digest(), .size = member.size()}, 0, all_weights_of(member)};
  storage::Weights weights = weights_of(member, load_external_files(db, *model));
  return {member.name(), *model, find_weights(db, weights).value_or(0), std::move(weights)};
}

v1::Member describe_member(const storage::MemberRecord& record, std::span<const ExternalFile> named) {
  constexpr std::array kFormatNames{"onnx", "ort", "config", "pin"};
  const storage::ModelRecord& model = record.model;
  v1::Member member;
  member.set_name(record.name);
  member.set_digest(model.shown_digest());
  member.set_size(model.shown_size());
  member.set_without_weights(!model.whole_digest.empty());
  member.set_format(kFormatNames.at(model.format));
  append(member.mutable_warnings(), model.warnings);
  *member.mutable_external_files() = describe_weights(record.weights);
  for (const AbsentFile& file : absent_files(named, record.weights)) member.add_absent_files(file.location);
  return member;
}

v1::Change::Item describe_change(const std::string& action, const storage::MemberRecord& member) {
  v1::Change::Item item;
  item.set_action(action);
  item.set_subject(member.name);
  item.set_detail(member.model.shown_digest());
  *item.mutable_external_files() = describe_weights(member.weights);
  return item;
}

int64_t models_bytes(std::span<const storage::MemberRecord> members) {
  std::set<storage::SizedFile> seen;
  int64_t bytes = 0;
  for (const storage::MemberRecord& member : members) {
    for (const storage::SizedFile& file : files_of(member.model, member.weights, storage::Measure::kShipped))
      bytes += seen.insert(file).second ? file.size : 0;
  }
  return bytes;
}

std::string over_models_budget(const storage::ProductRecord& product, int64_t bytes) {
  return fmt::format("the models of {} take {} bytes, {} over their budget of {}", product.name,
                     with_commas(bytes), with_commas(bytes - product.models_budget),
                     with_commas(product.models_budget));
}

}  // namespace opkiln
