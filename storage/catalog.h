#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "storage/database.h"

namespace opkiln::storage {

// The database, for any number of threads: one writer at a time, and readers that never wait for it.
class Catalog {
 public:
  // Creates or upgrades it. One from a newer version is refused.
  explicit Catalog(const Path& file);

  // `work(Database&)` sees one state, whatever is written meanwhile.
  template <class Work>
  auto read(Work&& work) {
    return borrow_reader()->transaction("BEGIN", work);
  }

  // What `work(Database&)` writes is on disk when this returns, and undone if it throws.
  template <class Work>
  auto write(Work&& work) {
    const std::lock_guard lock(writer_mutex_);
    return writer_.transaction("BEGIN IMMEDIATE", work);
  }

 private:
  std::shared_ptr<Database> borrow_reader();

  Path file_;
  std::mutex writer_mutex_;
  Database writer_;
  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<Database>> idle_readers_;
};

}  // namespace opkiln::storage
