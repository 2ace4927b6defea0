#include "client/payload.h"

#include <strings.h>

#include "client/outline/outline.h"
#include "support/outline.h"
#include "support/sha256.h"
#include "support/text.h"

namespace opkiln::client {
namespace {

constexpr uint64_t kMaxFileBytes = uint64_t{2} << 30;  // The API's limit, applied here to spare the hashing.

bool is_called_config(const Path& path) { return strcasecmp(path.extension().c_str(), ".config") == 0; }

[[noreturn]] void refuse(const Path& path, const std::string& cause) {
  throw std::runtime_error(printable(path.string()) + ": " + cause);
}

}  // namespace

Payload::Payload(const LocalFile& file) : path(file.path) {
  if (printable(file.name) != file.name) refuse(path, "a name must be UTF-8, without control characters");
  const FileView whole(path);
  size = whole.bytes().size();
  if (size > kMaxFileBytes) refuse(path, "it is larger than the limit of 2 GiB");
  digest = sha256(whole.bytes());
  if (!file.no_weights) return;
  try {
    outline = Outline{digest, size, without_weights(whole.bytes())}.bytes();
    digest = sha256(outline);
    size = outline.size();
  } catch (const NoModel& error) {
    // Anything else might be a model in another form, with its weights.
    if (is_called_config(path)) return;
    if (whole.bytes().starts_with("version https://git-lfs."))
      refuse(path, "it is a Git LFS pointer, not the file itself; run 'git lfs pull'");
    refuse(path, std::string(error.what()) + ", so its weights cannot be taken out");
  } catch (const std::runtime_error& error) {
    refuse(path, error.what());
  }
}

void Payload::check_has_no_weights() const {
  if (outline.empty() && !is_called_config(path))
    refuse(path, "this server takes no weights; add --no-weights");
}

}  // namespace opkiln::client
