#include "server/fleet/recent_plans.h"

#include <algorithm>

#include "server/ort/loading.h"
#include "server/ort/plan.h"
#include "storage/properties.h"

namespace opkiln {

struct RecentPlans::Entry {
  bool is_for(const storage::Ids& other_products, const ort::ExportOptions& other_options) const {
    return products == other_products && options == other_options;
  }

  // Null unless it has that part.
  const MemberUsage* prepared_of(const Condensed::Part& part) const {
    const auto found = std::ranges::lower_bound(parts, part);
    return found != parts.end() && *found == part ? &prepared[found - parts.begin()] : nullptr;
  }

  storage::Ids products;
  ort::ExportOptions options;
  std::string generation;
  std::vector<Condensed::Part> parts;
  std::vector<MemberUsage> prepared;  // One for each part.
  std::shared_ptr<const ort::Plan> plan;
  size_t rows = 0;
};

std::shared_ptr<const ort::Plan> RecentPlans::plan(storage::Database& db, const storage::Ids& products,
                                                   std::vector<Condensed::Part> parts,
                                                   const ort::ExportOptions& options) {
  Entry entry{products, options, usage_generation(db), std::move(parts)};
  std::shared_ptr<const Entry> last = find(products, options);
  if (last && last->generation != entry.generation) last = nullptr;
  if (last && last->parts == entry.parts) return last->plan;

  entry.prepared.reserve(entry.parts.size());
  for (const Condensed::Part& part : entry.parts) {
    if (const MemberUsage* known = last ? last->prepared_of(part) : nullptr) {
      entry.prepared.push_back(*known);
    } else {
      const MemberUsage member = part.load(db);
      if (options.is_pinned &&
          !ort::unloadable(*options.runtime, options.architectures, {&member, 1}).empty())
        return nullptr;
      std::vector<MemberUsage> unless_silent = ort::prepare({&member, 1}, options);
      entry.prepared.push_back(unless_silent.empty() ? MemberUsage() : std::move(unless_silent.front()));
    }
    entry.rows += 1 + entry.prepared.back().usage.rows.size();
  }
  auto plan = entry.plan = std::make_shared<ort::Plan>(ort::make_plan(entry.prepared, options));
  keep(std::make_shared<Entry>(std::move(entry)));
  return plan;
}

std::shared_ptr<const RecentPlans::Entry> RecentPlans::find(const storage::Ids& products,
                                                            const ort::ExportOptions& options) {
  const std::lock_guard lock(mutex_);
  const auto found =
      std::ranges::find_if(entries_, [&](const auto& it) { return it->is_for(products, options); });
  return found == entries_.end() ? nullptr : *found;
}

void RecentPlans::keep(std::shared_ptr<const Entry> entry) {
  constexpr size_t kMostRows = 100'000;  // At some 400 bytes each.
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [&](const auto& it) { return it->is_for(entry->products, entry->options); });
  entries_.push_front(std::move(entry));
  size_t rows = 0;
  const auto is_too_much = [&](const auto& it) { return (rows += 1 + it->rows) > kMostRows; };
  entries_.erase(std::ranges::find_if(entries_, is_too_much), entries_.end());
}

}  // namespace opkiln
