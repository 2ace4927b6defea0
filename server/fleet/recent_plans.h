#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace opkiln {

namespace ort {
struct Plan;
}

// The plans of recent exports, by a key of all that they were made from. For any number of threads.
class RecentPlans {
 public:
  std::shared_ptr<const ort::Plan> find(const std::string& key);  // Null if there is none.
  void add(const std::string& key, std::shared_ptr<const ort::Plan> plan);

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const ort::Plan>> plans_;
  size_t lines_ = 0;  // Of them all.
};

}  // namespace opkiln
