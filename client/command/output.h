// What the subcommands share: results go to standard output, progress and warnings to standard error.
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "client/client.h"
#include "client/command/commands.h"
#include "support/text.h"

namespace opkiln::command {

using Strings = google::protobuf::RepeatedPtrField<std::string>;

class Table {
 public:
  // A heading that starts with '>' is over a column of numbers.
  explicit Table(std::vector<std::string> headings) : headings_(std::move(headings)) {}
  void add(std::vector<std::string> cells);
  // Leaves out columns that are empty throughout. Without rows it prints `if_empty`, on standard error.
  void print(std::string_view if_empty = "") const;

 private:
  std::vector<std::string> headings_;
  std::vector<std::vector<std::string>> rows_;
};

// One line that is rewritten and in the end erased. It shows only on a terminal.
class StatusLine {
 public:
  explicit StatusLine(std::string_view text = "") { show(text); }
  StatusLine(const StatusLine&) = delete;
  ~StatusLine() { show(""); }
  void show(std::string_view text);

  client::SendProgress sending();
  client::CallProgress waiting();
  client::BuildProgress building();

 private:
  bool shown_ = false;
};

// Prints the message if --json was given, and says whether it did.
bool printed_json(const Arguments& arguments, const google::protobuf::Message& message);
void warn(const Strings& warnings);

// As printable lines of at most 100 columns, the first and the others after so many spaces.
std::string wrapped(std::string_view text, size_t first_indent, size_t indent);

// With its domain, unless that is the default one.
std::string operator_name(const std::string& domain, const std::string& op);
// Such as "1.21, on aarch64". None means all, which goes without saying.
std::string on_architectures(const std::string& what, const Strings& architectures);
std::string short_digest(const std::string& digest);
std::string signed_bytes(int64_t bytes);
// Such as "1,000 -> 1,200 bytes (+200)".
std::string change_of_bytes(uint64_t before, uint64_t after);
std::string time_of(double seconds);
std::string megabytes(uint64_t bytes);
std::string utc_time(const google::protobuf::Timestamp& time);
std::string state_name(const v1::Build& build);

// With its external files.
uint64_t whole_size(const v1::Member& member);

// Unpacks the bundle into --output, and says so.
void unpack_bundle(const client::Download& download, const Arguments& arguments);

v1::Attribution attribution(const Arguments& arguments);
v1::ExportOptions export_options(const Arguments& arguments);
v1::Runtime runtime(const Arguments& arguments);
v1::Optimize optimize(const Arguments& arguments);

template <class Field>
void assign(Field* field, const std::vector<std::string>& items) {
  field->Assign(items.begin(), items.end());
}

}  // namespace opkiln::command
