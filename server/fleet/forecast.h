#pragma once

#include "server/fleet/candidate.h"
#include "server/fleet/product_state.h"
#include "server/libraries/variant.h"
#include "storage/releases.h"

namespace opkiln {

class BuildQueue;
class Planner;

// What a product ships as it is, and would ship with some files in place of its members of the same names.
class Forecast {
 public:
  // Reads all that it needs. Members' usage is among that only if there is a library to weigh.
  Forecast(storage::Database& db, const storage::ProductRecord& product,
           const v1::CheckRequest::Header& request, std::span<const Candidate> candidates);

  // Adds the costs, and fails the check if one is over its budget. It waits for builds.
  void report(const Caller& caller, Planner& planner, BuildQueue& builds, v1::CheckResponse& response) const;

 private:
  struct Library {
    Optimize optimize = Optimize::kSpeed;
    Budgets budgets;
  };

  void choose_libraries(const v1::CheckRequest::Header& request,
                        const std::vector<storage::BundleRecord>& last_release);
  v1::Cost models_cost() const;
  std::vector<v1::Cost> library_costs(const Caller& caller, const Variant& variant, const Library& library,
                                      BuildQueue& builds) const;

  ProductState before_, after_;
  std::map<std::string, Library> libraries_;  // By variant.
};

}  // namespace opkiln
