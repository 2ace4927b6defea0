#include "storage/database.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <charconv>
#include <stdexcept>
#include <system_error>

#include "support/text.h"

namespace opkiln::storage {
namespace {

constexpr int kBusyMilliseconds = 60'000;
constexpr int kStepsBetweenQuestions = 100'000;  // A few milliseconds.

void check(sqlite3* connection, int result) {
  if (result == SQLITE_OK) return;
  if (result == SQLITE_FULL || (result == SQLITE_IOERR && sqlite3_system_errno(connection) == ENOSPC)) {
    throw std::system_error(ENOSPC, std::generic_category(), "catalog");
  }
  if (result == SQLITE_INTERRUPT) throw std::system_error(ECANCELED, std::generic_category(), "catalog");
  throw std::runtime_error(std::string("catalog: ") + sqlite3_errmsg(connection));
}

void check(sqlite3_stmt* statement, int result) { check(sqlite3_db_handle(statement), result); }

}  // namespace

Cursor::~Cursor() { sqlite3_reset(statement_); }

void Cursor::bind(int64_t value) { check(statement_, sqlite3_bind_int64(statement_, ++bound_, value)); }

void Cursor::bind(std::string_view value) {
  const char* text = value.empty() ? "" : value.data();  // A null pointer would bind NULL.
  // NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite defines the constant so.
  const sqlite3_destructor_type copy = SQLITE_TRANSIENT;
  check(statement_, sqlite3_bind_text64(statement_, ++bound_, text, value.size(), copy, SQLITE_UTF8));
}

void Cursor::bind(const Lines& value) { bind(value.empty() ? "" : join(value, "\n") + '\n'); }

void Cursor::bind(const Numbers& value) { bind(fmt::format("[{}]", fmt::join(value, ","))); }

bool Cursor::next() {
  read_ = 0;
  const int result = sqlite3_step(statement_);
  if (result != SQLITE_ROW && result != SQLITE_DONE) check(statement_, result);
  return result == SQLITE_ROW;
}

int64_t Cursor::integer() { return sqlite3_column_int64(statement_, read_++); }

std::string_view Cursor::text() {
  const auto* start = reinterpret_cast<const char*>(sqlite3_column_text(statement_, read_));
  return {start, static_cast<size_t>(sqlite3_column_bytes(statement_, read_++))};
}

Lines Cursor::lines() { return split(text(), '\n'); }

Numbers Cursor::numbers() {
  const std::string_view array = text();
  Numbers found;
  // Each number follows a bracket or a comma.
  for (const char *before = array.data(), *end = before + array.size(); end - before > 2;)
    before = std::from_chars(before + 1, end, found.emplace_back()).ptr;
  return found;
}

Database::Database(const Path& file, IfMissing if_missing) : connection_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                    (if_missing == IfMissing::kCreate ? SQLITE_OPEN_CREATE : 0);
  const int result = sqlite3_open_v2(file.c_str(), &opened, flags, nullptr);
  connection_.reset(opened);
  check(opened, result);
  sqlite3_busy_timeout(opened, kBusyMilliseconds);
}

bool Database::has_moved() {
  int moved = 0;
  sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

Database::Interruptible::Interruptible(Database& db, const ShouldStop& should_stop)
    : connection_(db.connection_.get()) {
  const auto ask = [](void* question) -> int { return (*static_cast<const ShouldStop*>(question))(); };
  sqlite3_progress_handler(connection_, kStepsBetweenQuestions, ask, const_cast<ShouldStop*>(&should_stop));
}

Database::Interruptible::~Interruptible() { sqlite3_progress_handler(connection_, 0, nullptr, nullptr); }

void Database::run_script(const std::string& sql) {
  check(connection_.get(), sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

Database::Rollback::~Rollback() {
  if (!sqlite3_get_autocommit(connection)) sqlite3_exec(connection, "ROLLBACK", nullptr, nullptr, nullptr);
}

sqlite3_stmt* Database::prepared(std::string_view sql) {
  auto found = statements_.find(sql);
  if (found == statements_.end()) {
    sqlite3_stmt* statement = nullptr;
    check(connection_.get(), sqlite3_prepare_v3(connection_.get(), sql.data(), static_cast<int>(sql.size()),
                                                SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
    found = statements_.try_emplace(std::string(sql), statement, sqlite3_finalize).first;
  }
  return found->second.get();
}

}  // namespace opkiln::storage
