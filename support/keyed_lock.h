#pragma once

#include <condition_variable>
#include <mutex>
#include <set>
#include <string>

namespace opkiln {

// A mutex for each key.
class KeyedLocks {
 public:
  class Lock {
   public:
    Lock(KeyedLocks& locks, const std::string& key) : locks_(locks) {
      std::unique_lock lock(locks.mutex_);
      locks.released_.wait(lock, [&] { return !locks.taken_.contains(key); });
      entry_ = locks.taken_.insert(key).first;
    }
    Lock(const Lock&) = delete;
    ~Lock() {
      const std::lock_guard lock(locks_.mutex_);
      locks_.taken_.erase(entry_);
      locks_.released_.notify_all();
    }

   private:
    KeyedLocks& locks_;
    std::set<std::string>::iterator entry_;
  };

 private:
  std::mutex mutex_;
  std::condition_variable released_;
  std::set<std::string> taken_;
};

}  // namespace opkiln
