#include "tests/fuzz/upload.h"

#include <stdexcept>

#include "server/base/error.h"
#include "server/libraries/selection.h"
#include "server/ort/export.h"
#include "server/ort/members.h"
#include "server/ort/names.h"

namespace opkiln {
namespace {

constexpr int kKeep = 0, kDiscard = -1;

bool is_beyond_any_config(const ort::Gap& gap) {
  return !ort::is_plain_name(gap.domain) || !ort::is_plain_name(gap.op) ||
         gap.reason.starts_with("ONNX Runtime ");
}

void check_exports(std::span<const MemberUsage> members) {
  ort::export_header(members);
  const std::string config = ort::export_config(members).text;
  for (const ort::Gap& gap : ort::uncovered(config, members)) {
    if (is_beyond_any_config(gap)) continue;
    throw std::logic_error("a member's own config loses a kernel: " + gap.reason);
  }
}

void check_selection(std::span<const MemberUsage> members) {
  const Selection selection = select(members);
  selection_header(selection);
  misses(selection, members);
  if (parse_selection(serialize(selection)) != selection)
    throw std::logic_error("a stored selection changes");
}

}  // namespace

int fuzz_upload(MemberFormat format, std::span<const uint8_t> file) {
  MemberUsage member{"product", "file"};
  try {
    member.usage = analyze(member.name, {reinterpret_cast<const char*>(file.data()), file.size()});
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::kInvalid && error.kind() != Error::Kind::kOverLimit) throw;
    return kKeep;
  }
  if (member.usage.format != format) return kDiscard;
  // From here on any exception is a finding: what was accepted must not break its product.
  check_exports({&member, 1});
  check_selection({&member, 1});
  return kKeep;
}

}  // namespace opkiln
