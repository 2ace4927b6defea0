#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "storage/database.h"

namespace opkiln::storage {

// The database, for any number of threads: writers in the order of their coming, and readers that never wait.
class Catalog {
 public:
  // Creates or upgrades it. One from a newer version is refused.
  explicit Catalog(const Path& file);

  // `work(Database&)` sees one state, whatever is written meanwhile.
  template <class Work>
  auto read(Work&& work) {
    return borrow_reader()->transaction("BEGIN", work);
  }

  template <class Work>
  auto read(const ShouldStop& should_stop, Work&& work) {
    return read([&](Database& db) {
      const Database::Interruptible interruptible(db, should_stop);
      return work(db);
    });
  }

  // What `work(Database&)` writes is on disk when this returns, and undone if it throws. All other writers
  // wait for it, so whatever can be worked out beforehand should be.
  template <class Work>
  auto write(Work&& work) {
    const Turn turn(*this, true);
    return writer_.transaction("BEGIN IMMEDIATE", work);
  }

  // As `write`, but it does not wait for the disk: a loss of power can undo it until the next `write`.
  template <class Work>
  auto write_ahead(Work&& work) {
    const Turn turn(*this, false);
    return writer_.transaction("BEGIN IMMEDIATE", work);
  }

  // Calls `step(Database&)` until it returns false, in as many writes as it takes to keep each one short.
  template <class Step>
  void write_in_steps(const ShouldStop& should_stop, Step step) {
    for (bool more = true; more;) {
      heed(should_stop);
      write([&](Database& db) {
        const auto end = std::chrono::steady_clock::now() + kShortWrite;
        while ((more = step(db)) && std::chrono::steady_clock::now() < end) {
        }
      });
    }
  }

  // The same, with `visit(Database&, item)` for each item.
  template <class Item, class Visit>
  void write_each(const ShouldStop& should_stop, const std::vector<Item>& items, Visit visit) {
    if (items.empty()) return;
    write_in_steps(should_stop, [&, next = items.begin()](Database& db) mutable {
      visit(db, *next);
      return ++next != items.end();
    });
  }

 private:
  static constexpr std::chrono::milliseconds kShortWrite{20};

  // A mutex would let a writer that comes straight back overtake those who wait.
  class Turn {
   public:
    Turn(Catalog& catalog, bool durable);
    Turn(const Turn&) = delete;
    ~Turn();

   private:
    explicit Turn(Catalog& catalog);
    Catalog& catalog_;
    std::condition_variable has_come_;
  };

  std::shared_ptr<Database> borrow_reader();

  Path file_;
  std::mutex line_mutex_;
  std::deque<Turn*> line_;  // The first one is writing.
  Database writer_;
  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<Database>> idle_readers_;
};

}  // namespace opkiln::storage
