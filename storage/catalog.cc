#include "storage/catalog.h"

#include <stdexcept>

#include "storage/migrations.h"

namespace opkiln::storage {

Catalog::Catalog(const Path& file) : file_(file), writer_(file, Database::IfMissing::kCreate) {
  writer_.run_script(R"(
      PRAGMA journal_mode = WAL;
      PRAGMA temp_store = MEMORY; PRAGMA cache_size = -32768; PRAGMA journal_size_limit = 67108864)");
  write(migrate);
  writer_.run_script("PRAGMA foreign_keys = ON");
}

Catalog::Turn::Turn(Catalog& catalog) : catalog_(catalog) {
  std::unique_lock lock(catalog.line_mutex_);
  catalog.line_.push_back(this);
  has_come_.wait(lock, [&] { return catalog.line_.front() == this; });
}

Catalog::Turn::Turn(Catalog& catalog, bool durable) : Turn(catalog) {
  if (catalog.writer_.has_moved()) {
    throw std::runtime_error("the catalog's file was removed or replaced while the server ran");
  }
  catalog.writer_.run_script(durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
}

Catalog::Turn::~Turn() {
  const std::lock_guard lock(catalog_.line_mutex_);
  catalog_.line_.pop_front();
  if (!catalog_.line_.empty()) catalog_.line_.front()->has_come_.notify_one();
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
