#include "client/command/output.h"

#include <fmt/chrono.h>
#include <google/protobuf/util/json_util.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>

#include "support/archive.h"

namespace opkiln::command {
namespace {

size_t characters_in(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

void Table::add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

void Table::print(std::string_view if_empty) const {
  if (rows_.empty()) {
    if (!if_empty.empty()) fmt::print(stderr, "{}\n", if_empty);
    return;
  }
  std::vector<std::string> titles;
  std::vector<size_t> widths;
  for (const std::string& heading : headings_) {
    size_t widest = 0;
    for (const auto& row : rows_) widest = std::max(widest, characters_in(row[titles.size()]));
    titles.push_back(heading.substr(heading.starts_with('>')));
    widths.push_back(widest ? std::max(widest, titles.back().size()) : 0);
  }
  const auto print_row = [&](const std::vector<std::string>& cells) {
    std::string line;
    for (size_t i = 0; i < cells.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string padding(widths[i] - characters_in(cells[i]), ' ');
      line += (headings_[i].starts_with('>') ? padding + cells[i] : cells[i] + padding) + "  ";
    }
    fmt::print("{}\n", line.erase(line.find_last_not_of(' ') + 1));
  };
  print_row(titles);
  for (const auto& row : rows_) print_row(row);
}

void StatusLine::show(std::string_view text) {
  if (!isatty(STDERR_FILENO) || (text.empty() && !shown_)) return;
  std::fputs(("\r\x1b[K" + std::string(text)).c_str(), stderr);
  shown_ = !text.empty();
}

client::SendProgress StatusLine::sending() {
  return [this](uint64_t sent, uint64_t total) {
    show(sent == total ? "analysing"
                       : fmt::format("sending: {} of {} MB", sent / 1'000'000, total / 1'000'000));
  };
}

client::CallProgress StatusLine::waiting() {
  return [this](const std::string& progress) { show(printable(progress)); };
}

client::BuildProgress StatusLine::building() {
  return [this](const v1::Build& build) {
    const std::string steps =
        build.steps() ? fmt::format(", step {} of {}", build.steps_done(), build.steps()) : "";
    show(fmt::format("build {}: {}{}", short_digest(build.key()), state_name(build), steps));
  };
}

bool printed_json(const Arguments& arguments, const google::protobuf::Message& message) {
  if (!arguments.json) return false;
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = options.always_print_primitive_fields = options.preserve_proto_field_names = true;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok()) throw std::runtime_error(status.ToString());
  fmt::print("{}", json);
  return true;
}

void warn(const Strings& warnings) {
  for (const std::string& warning : warnings) fmt::print(stderr, "warning: {}\n", printable_lines(warning));
}

std::string wrapped(std::string_view text, size_t first_indent, size_t indent) {
  constexpr size_t kWidth = 100;
  const std::string safe = printable(text);
  std::string lines;
  for (std::string_view rest = safe; !rest.empty();) {
    const size_t margin = lines.empty() ? first_indent : indent;
    std::string_view line = whole_characters(rest, kWidth - margin);
    if (const size_t gap = rest.rfind(' ', line.size()); line.size() < rest.size() && gap != rest.npos)
      line = rest.substr(0, gap);
    lines.append(margin, ' ').append(line) += '\n';
    rest.remove_prefix(std::min(rest.find_first_not_of(' ', line.size()), rest.size()));
  }
  return lines;
}

std::string operator_name(const std::string& domain, const std::string& op) {
  return domain.empty() || domain == "ai.onnx" ? op : domain + ':' + op;
}

std::string on_architectures(const std::string& what, const Strings& architectures) {
  return architectures.empty() ? what
                               : what + (what.empty() ? "on " : ", on ") + join(architectures, " and ");
}

std::string short_digest(const std::string& digest) { return digest.substr(0, 12); }

std::string signed_bytes(int64_t bytes) { return (bytes > 0 ? "+" : "") + with_commas(bytes); }

std::string change_of_bytes(uint64_t before, uint64_t after) {
  return fmt::format("{} -> {} bytes ({})", with_commas(before), with_commas(after),
                     signed_bytes(after - before));
}

std::string time_of(double seconds) {
  if (seconds < 1e-4) return fmt::format("{:.2f} us", seconds * 1e6);
  return seconds < 0.1 ? fmt::format("{:.3g} ms", seconds * 1e3)
                       : with_commas(std::llround(seconds * 1e3)) + " ms";
}

std::string megabytes(uint64_t bytes) { return fmt::format("{:.1f} MB", static_cast<double>(bytes) / 1e6); }

std::string utc_time(const google::protobuf::Timestamp& time) {
  return fmt::format("{:%Y-%m-%d %H:%M:%S}Z", fmt::gmtime(time.seconds()));
}

std::string state_name(const v1::Build& build) {
  switch (build.state()) {
    case v1::Build::STATE_QUEUED: return "queued";
    case v1::Build::STATE_RUNNING: return "running";
    case v1::Build::STATE_SUCCEEDED: return "succeeded";
    case v1::Build::STATE_FAILED: return "failed";
    case v1::Build::STATE_CANCELLED: return "cancelled";
    default: return "unknown";
  }
}

uint64_t whole_size(const v1::Member& member) {
  std::map<std::string, uint64_t> sizes;  // Equal files count once.
  for (const v1::ExternalFile& file : member.external_files()) sizes[file.digest()] = file.size();
  uint64_t bytes = member.size();
  for (const auto& [digest, size] : sizes) bytes += size;
  return bytes;
}

void unpack_bundle(const client::Download& download, const Arguments& arguments) {
  if (arguments.symbols && download.manifest.library().debug_files().empty())
    throw std::runtime_error("this server is too old to give symbols");
  write_files(unpack(download.archive), arguments.output);
  if (printed_json(arguments, download.manifest)) return;
  const v1::Library& library = download.manifest.library();
  if (arguments.source) {
    return fmt::print("{}: the sources of {}\n", arguments.output, counted(library.kernels_size(), "kernel"));
  }
  fmt::print("{}: {} bytes, {}, for {}\n", (Path(arguments.output) / library.file()).string(),
             with_commas(library.bytes()), counted(library.kernels_size(), "kernel"), library.target());
  for (const v1::Manifest::File& file : download.manifest.files()) {
    if (library.drop_in_bytes() != 0 && Path(file.path()).stem() == "libonnxruntime" &&
        file.size() == library.drop_in_bytes())
      fmt::print("{}: {} bytes\n", (Path(arguments.output) / file.path()).string(), with_commas(file.size()));
    if (file.path().ends_with(".aar"))
      fmt::print("{}: for Gradle\n", (Path(arguments.output) / file.path()).string());
  }
  if (arguments.symbols)
    fmt::print("{}: for reading crashes\n", (Path(arguments.output) / "symbols").string());
  if (arguments.verify) fmt::print("verification: {}\n", download.manifest.verification());
}

v1::Attribution attribution(const Arguments& arguments) {
  v1::Attribution attribution;
  const char* user = std::getenv("USER");
  attribution.set_author(printable(arguments.author.empty() && user ? user : arguments.author));
  assign(attribution.mutable_labels(), arguments.labels);
  return attribution;
}

v1::ExportOptions export_options(const Arguments& arguments) {
  v1::ExportOptions options;
  options.set_ort_version(arguments.ort_version);
  options.set_stock(arguments.stock);
  options.set_no_types(arguments.no_types);
  assign(options.mutable_architectures(), arguments.architectures);
  assign(options.mutable_global_types(), arguments.global_types);
  if (arguments.optimization == "none") options.set_ort_optimization(v1::ORT_OPTIMIZATION_NONE);
  if (arguments.optimization == "extended") options.set_ort_optimization(v1::ORT_OPTIMIZATION_EXTENDED);
  if (arguments.optimization == "all") options.set_ort_optimization(v1::ORT_OPTIMIZATION_ALL);
  return options;
}

v1::Optimize optimize(const Arguments& arguments) {
  if (arguments.optimize.empty()) return v1::OPTIMIZE_UNSPECIFIED;
  return arguments.optimize == "size" ? v1::OPTIMIZE_SIZE : v1::OPTIMIZE_SPEED;
}

v1::Runtime runtime(const Arguments& arguments) {
  if (arguments.runtime.empty()) return v1::RUNTIME_UNSPECIFIED;
  return arguments.runtime == "opkiln" ? v1::RUNTIME_OPKILN : v1::RUNTIME_ONNXRUNTIME;
}

}  // namespace opkiln::command
