// A SQLite connection with typed arguments and rows. Failures throw std::runtime_error.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/files.h"
#include "support/should_stop.h"

struct sqlite3;
struct sqlite3_stmt;

namespace opkiln::storage {

using Id = int64_t;
using Numbers = std::vector<int64_t>;  // Bound and stored as a JSON array, for json_each.
using Ids = Numbers;
using Lines = std::vector<std::string>;  // Stored as text with a newline after each, so none may hold one.

// One run of a prepared statement.
class Cursor {
 public:
  explicit Cursor(sqlite3_stmt* statement) : statement_(statement) {}
  Cursor(const Cursor&) = delete;
  ~Cursor();

  void bind(int64_t value);
  void bind(std::string_view value);
  void bind(const Lines& value);
  void bind(const Numbers& value);
  bool next();

  // The next columns as one value, or as a struct with a field for each, in order. A struct may hold others.
  // A list of structs takes no column, and is left empty.
  template <class T>
  T read() {
    if constexpr (std::is_aggregate_v<T>) {
      return read_fields<T>(std::index_sequence<>());
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
      return T(text());
    } else if constexpr (std::is_same_v<T, Lines>) {
      return lines();
    } else if constexpr (std::is_same_v<T, Numbers>) {
      return numbers();
    } else if constexpr (std::is_class_v<T>) {
      return {};
    } else {
      return static_cast<T>(integer());
    }
  }

 private:
  struct Field {
    Cursor* cursor;
    size_t index;
    template <class T>
    operator T() const {
      return cursor->read<T>();
    }
  };

  // Adds fields for as long as the struct takes one more.
  template <class Row, size_t... Index>
  Row read_fields(std::index_sequence<Index...>) {
    if constexpr (requires { Row{Field{this, Index}..., Field{}}; }) {
      return read_fields<Row>(std::make_index_sequence<sizeof...(Index) + 1>());
    } else {
      return Row{Field{this, Index}...};
    }
  }

  int64_t integer();
  std::string_view text();  // Until the next row.
  Lines lines();
  Numbers numbers();

  sqlite3_stmt* statement_;
  int bound_ = 0, read_ = 0;
};

// For one thread at a time. Each statement is prepared once.
class Database {
 public:
  enum class IfMissing { kFail, kCreate };
  explicit Database(const Path& file, IfMissing if_missing = IfMissing::kFail);

  // Whether the file has been removed or replaced since it was opened.
  bool has_moved();

  // While it lives, statements heed `should_stop`, which must outlive it.
  class Interruptible {
   public:
    Interruptible(Database& db, const ShouldStop& should_stop);
    Interruptible(const Interruptible&) = delete;
    ~Interruptible();

   private:
    sqlite3* connection_;
  };

  void run_script(const std::string& sql);

  template <class Row, class Visit, class... Arguments>
  void for_each(Visit visit, std::string_view sql, const Arguments&... arguments) {
    Cursor cursor(prepared(sql));
    (cursor.bind(arguments), ...);
    while (cursor.next()) visit(cursor.read<Row>());
  }

  template <class Row, class... Arguments>
  std::vector<Row> rows(std::string_view sql, const Arguments&... arguments) {
    std::vector<Row> found;
    for_each<Row>([&](Row row) { found.push_back(std::move(row)); }, sql, arguments...);
    return found;
  }

  // For a statement that gives at most one row.
  template <class Row, class... Arguments>
  std::optional<Row> row(std::string_view sql, const Arguments&... arguments) {
    std::optional<Row> found;
    for_each<Row>([&](Row row) { found = std::move(row); }, sql, arguments...);
    return found;
  }

  template <class... Arguments>
  void run(std::string_view sql, const Arguments&... arguments) {
    for_each<int64_t>([](int64_t) {}, sql, arguments...);
  }

  // Runs `work` between `begin` and a commit. If it throws, nothing of it remains.
  template <class Work>
  auto transaction(std::string_view begin, Work&& work) {
    const Rollback unless_committed{connection_.get()};
    run(begin);
    if constexpr (std::is_void_v<decltype(work(*this))>) {
      work(*this);
      run("COMMIT");
    } else {
      auto result = work(*this);
      run("COMMIT");
      return result;
    }
  }

  // Runs `work` in a transaction of which nothing remains.
  template <class Work>
  auto dry_run(Work&& work) {
    const Rollback at_the_end{connection_.get()};
    run("BEGIN");
    return work(*this);
  }

 private:
  struct Rollback {
    sqlite3* connection;
    ~Rollback();
  };

  sqlite3_stmt* prepared(std::string_view sql);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>, std::less<>> statements_;
};

}  // namespace opkiln::storage
