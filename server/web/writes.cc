#include "server/web/writes.h"

#include <algorithm>

#include "server/base/limits.h"
#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/fleet.h"
#include "server/fleet/names.h"
#include "server/usage/analyze.h"
#include "support/text.h"

namespace opkiln::web {
namespace {

// The body as the one file of a call.
class Body {
 public:
  Body(const Write& write, const std::string& name, Fleet& fleet, const Limits& limits)
      : file_(fleet.scratch()) {
    const uint64_t most = std::min<uint64_t>(limits.upload_bytes, kMaxModelBytes);
    bool is_over = write.announced_bytes > most;
    const bool is_whole = !is_over && write.read_body([&](const char* bytes, size_t size) {
      is_over = file_.size() + size > most;
      if (!is_over) file_.append({bytes, size});
      return !is_over;
    });
    if (is_over)
      refuse(Error::Kind::kOverLimit, "the file is over this server's limit of {} bytes", with_commas(most));
    if (!is_whole) refuse(Error::Kind::kInvalid, "the body did not arrive whole");
    member_.set_name(name);
    member_.set_digest(file_.finish());
    member_.set_size(file_.size());
  }

  const v1::Member& member() const { return member_; }

  ChunkSource chunks() const {
    constexpr size_t kChunkBytes = 1 << 20;
    return [this, view = std::make_shared<FileView>(file_.path()),
            sent = size_t{0}](v1::FileChunk& chunk) mutable {
      chunk.set_digest(member_.digest());
      chunk.mutable_data()->assign(view->bytes().substr(sent, kChunkBytes));
      sent += chunk.data().size();
      return !chunk.data().empty();
    };
  }

 private:
  storage::Draft file_;
  v1::Member member_;
};

Written upload(const Write& write, const std::string& product, const std::string& name, const Caller& caller,
               Fleet& fleet, const Limits& limits) {
  caller.may<Rights::kWrite>(product, "uploading");
  const Query query(write.parameters, {"author", "label", "expect-revision"});
  v1::UploadRequest::Header header;
  header.set_product(product);
  header.mutable_attribution()->set_author(query.text("author"));
  for (auto [at, end] = write.parameters.equal_range("label"); at != end; ++at)
    header.mutable_attribution()->add_labels(at->second);
  if (write.parameters.contains("expect-revision"))
    header.set_expected_revision(query.count("expect-revision"));
  const Body body(write, name, fleet, limits);
  *header.add_members() = body.member();
  return {to_json(fleet.upload(caller, header, body.chunks()))};
}

Written check(const Write& write, v1::CheckRequest::Header header, const Caller& caller, Fleet& fleet,
              const Limits& limits) {
  const Query query(write.parameters, {"name", "for", "target", "ort-version"});
  const std::string runtime = query.text("for"), name = query.text("name");
  if (!runtime.empty() && runtime != "opkiln" && runtime != "onnxruntime")
    refuse(Error::Kind::kInvalid, "'{}' is no value of for; known: onnxruntime, opkiln", excerpt(runtime));
  if (!runtime.empty())
    header.set_runtime(runtime == "opkiln" ? v1::RUNTIME_OPKILN : v1::RUNTIME_ONNXRUNTIME);
  header.set_target(query.text("target"));
  header.set_ort_version(query.text("ort-version"));
  const Body body(write, name.empty() ? "model" : name, fleet, limits);
  *header.add_members() = body.member();
  const v1::CheckResponse response = fleet.check(caller, header, body.chunks());
  return {to_json(response), response.fits()};
}

}  // namespace

Written perform(const Write& write, const Caller& caller, Fleet& fleet, const Limits& limits) {
  const std::vector<std::string> steps = split(write.path, '/');
  // A proxy resolves these, so it and the server could take the path for different products.
  if (std::ranges::any_of(steps, [](const std::string& step) { return step == "." || step == ".."; }))
    refuse(Error::Kind::kInvalid, "the path '{}' has a step '.' or '..'", excerpt(write.path));
  if (steps.size() > 3 && steps[0].empty() && steps[1] == "products") {
    const std::string& product = steps[2];
    check_identifier("product", caller.may_read(product).product());
    const std::string rest = write.path.substr(std::string_view("/products/").size() + product.size() + 1);
    if (constexpr std::string_view kMembers = "members/"; write.method == "PUT" && rest.starts_with(kMembers))
      return upload(write, product, rest.substr(kMembers.size()), caller, fleet, limits);

    v1::CheckRequest::Header header;
    if (rest == "check") header.set_product(product);
    if (rest == "releases/check") header.set_live_releases_of(product);
    if (steps.size() == 6 && steps[3] == "releases" && steps[5] == "check")
      header.set_release(product + '@' + steps[4]);
    if (write.method == "POST" && header.subject_case() != v1::CheckRequest::Header::SUBJECT_NOT_SET)
      return check(write, std::move(header), caller, fleet, limits);
  }
  refuse(Error::Kind::kNotFound,
         "unknown path '{}'; /products/PRODUCT/ takes PUT members/NAME, and POST check, releases/check or "
         "releases/NAME/check",
         excerpt(write.path));
}

}  // namespace opkiln::web
