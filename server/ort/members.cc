#include "server/ort/members.h"

#include <algorithm>

#include "server/base/error.h"
#include "server/ort/config_reader.h"
#include "server/ort/node_form.h"
#include "server/usage/text.h"
#include "support/outline.h"

namespace opkiln {
namespace {

// Both model formats have control characters among their first bytes: tags, lengths and offsets.
bool is_text(std::string_view content) {
  const auto is_control = [](unsigned char byte) { return byte < '\t' || (byte > '\r' && byte < ' '); };
  return ort::is_utf16(content) || std::ranges::none_of(content.substr(0, 4096), is_control);
}

// As exporters name the file of a model's external weights.
bool is_called_weights(std::string_view name) { return name.ends_with(".data") || name.ends_with("_data"); }

Usage analyze_binary(std::string_view file_name, std::string_view content, const Allowance& allowance) try {
  return model_usage(content, ort::is_unusual, allowance);
} catch (const Error& error) {
  if (error.kind() != Error::Kind::kInvalid || !file_name.ends_with(".config")) throw;
  throw Error(error.kind(), "it holds control characters, such as NUL or colour codes, which no config has");
}

Usage analyze_text(std::string_view file_name, std::string_view content, Allowance& allowance) {
  if (content.starts_with("version https://git-lfs.")) {
    throw Error(Error::Kind::kInvalid, "it is a Git LFS pointer, not the file itself; run 'git lfs pull'");
  }
  if (content.size() > kMaxConfigBytes)
    throw Error(Error::Kind::kOverLimit, "over the limit of 16 MiB for a config");
  // At the worst, a list of one-digit opsets or a tree of JSON; and then the rows.
  constexpr size_t kBytesPerByte = 32, kBytesPerRow = 400;
  allowance.take(content.size() * kBytesPerByte + kMostRows * kBytesPerRow);
  if (!file_name.ends_with(".onnx") && !file_name.ends_with(".ort"))
    return ort::read_config(content, kMostRows);
  try {
    if (Usage usage = ort::read_config(content, kMostRows); !usage.rows.empty()) return usage;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its name says what it was meant to be.
  }
  throw Error(Error::Kind::kInvalid, "it is text, not a model");
}

}  // namespace

Usage analyze(std::string_view file_name, std::string_view content, Allowance allowance) {
  try {
    if (content.empty()) throw Error(Error::Kind::kInvalid, "the file is empty");
    if (const auto outline = Outline::parse(content)) {
      Usage usage = model_usage(outline->model, ort::is_unusual, allowance);
      usage.whole_digest = outline->whole_digest;
      usage.whole_size = outline->whole_size;
      return usage;
    }
    return is_text(content) ? analyze_text(file_name, content, allowance)
                            : analyze_binary(file_name, content, allowance);
  } catch (const Error& error) {
    const bool is_weights = error.kind() == Error::Kind::kInvalid && is_called_weights(file_name);
    throw Error(
        error.kind(),
        concat(file_name, ": ",
               is_weights ? "it holds a model's external weights; give the .onnx file, and they go with it"
                          : error.what()));
  }
}

}  // namespace opkiln
