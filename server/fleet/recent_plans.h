#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "server/fleet/condensed.h"

namespace opkiln {

// Plans exports from what recent ones have left, so that a change costs only the members that it concerns.
// For any number of threads.
class RecentPlans {
 public:
  // Null if a pinned version cannot load a member. The options must have no global types.
  std::shared_ptr<const ort::Plan> plan(storage::Database& db, const storage::Ids& products,
                                        std::vector<Condensed::Part> parts,
                                        const ort::ExportOptions& options);

 private:
  struct Entry;

  std::shared_ptr<const Entry> find(const storage::Ids& products, const ort::ExportOptions& options);
  void keep(std::shared_ptr<const Entry> entry);

  std::mutex mutex_;
  std::deque<std::shared_ptr<const Entry>> entries_;  // The newest first.
};

}  // namespace opkiln
