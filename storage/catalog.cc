#include "storage/catalog.h"

#include "storage/migrations.h"

namespace opkiln::storage {

Catalog::Catalog(const Path& file) : file_(file), writer_(file) {
  writer_.run_script(R"(
      PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
      PRAGMA temp_store = MEMORY; PRAGMA cache_size = -16384)");
  write(migrate);
}

std::shared_ptr<Database> Catalog::borrow_reader() {
  const std::lock_guard lock(readers_mutex_);
  std::unique_ptr<Database> reader;
  if (idle_readers_.empty()) {
    reader = std::make_unique<Database>(file_);
    // Any write empties a reader's page cache, so readers share the kernel's through a mapping.
    reader->run_script("PRAGMA query_only = ON; PRAGMA temp_store = MEMORY; PRAGMA mmap_size = 1073741824");
  } else {
    reader = std::move(idle_readers_.back());
    idle_readers_.pop_back();
  }
  return {reader.release(), [this](Database* returned) {
            const std::lock_guard lock(readers_mutex_);
            idle_readers_.emplace_back(returned);
          }};
}

}  // namespace opkiln::storage
