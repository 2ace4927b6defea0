#include "server/web/writes.h"

#include <algorithm>
#include <deque>
#include <fstream>
#include <set>

#include "server/base/limits.h"
#include "server/base/messages.h"
#include "server/base/refusal.h"
#include "server/fleet/fleet.h"
#include "server/fleet/names.h"
#include "server/usage/analyze.h"
#include "support/text.h"

namespace opkiln::web {
namespace {

// The body as one member: a file, or a form with the model first and a field for each external file.
class Body {
 public:
  Body(const Write& write, const std::string& name, Fleet& fleet, const Limits& limits) {
    // Only a form can be larger than a model.
    const uint64_t most = write.is_form ? limits.upload_bytes : std::min(limits.upload_bytes, kMaxModelBytes);
    uint64_t bytes = 0;
    bool is_over = write.announced_bytes > most;
    const auto open = [&](const std::string& field) {
      if (!files_.empty()) {
        files_.back().finish();
        member_.add_external_files()->set_location(field);
      }
      files_.emplace_back(fleet.scratch());
      return files_.size() <= kMostExternalFiles + 1;
    };
    const auto receive = [&](const char* data, size_t size) {
      is_over = (bytes += size) > most;
      if (!is_over) files_.back().append({data, size});
      return !is_over;
    };
    const bool is_whole = !is_over && write.read_files(open, receive);
    if (is_over) {
      refuse(Error::Kind::kOverLimit, "the body is over this server's limit of {} bytes", with_commas(most));
    }
    check_count_of_external_files(member_.external_files_size());
    if (!is_whole || files_.empty()) refuse(Error::Kind::kInvalid, "the body did not arrive whole");

    check_model_size(name, files_.front().size());
    member_.set_name(name);
    describe(files_.front(), member_);
    for (int i = 0; i < member_.external_files_size(); ++i)
      describe(files_[i + 1], *member_.mutable_external_files(i));
  }

  const v1::Member& member() const { return member_; }

  // As the source of a call's chunks. A check takes only the model's.
  ChunkSource chunks(bool with_external_files) {
    if (!with_external_files) {
      while (files_.size() > 1) files_.pop_back();
    }
    return std::bind_front(&Body::next_chunk, this);
  }

 private:
  static void describe(storage::Draft& file, auto& description) {
    description.set_digest(file.finish());
    description.set_size(file.size());
  }

  bool next_chunk(v1::FileChunk& chunk) {
    constexpr uint64_t kChunkBytes = 1 << 20;
    while (left_ == 0) {
      if (std::exchange(has_begun_, true)) files_.pop_front();
      if (files_.empty()) return false;
      if (sent_.insert(files_.front().finish()).second) left_ = files_.front().size();
      stream_ = std::ifstream(files_.front().path());
    }
    chunk.set_digest(files_.front().finish());
    chunk.mutable_data()->resize(std::min(left_, kChunkBytes));
    if (!stream_.read(chunk.mutable_data()->data(), std::ssize(chunk.data())))
      throw_errno(files_.front().path());
    left_ -= chunk.data().size();
    return true;
  }

  v1::Member member_;
  std::deque<storage::Draft> files_;  // The first is being sent.
  std::set<std::string> sent_;        // By digest.
  std::ifstream stream_;
  uint64_t left_ = 0;
  bool has_begun_ = false;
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
  Body body(write, name, fleet, limits);
  *header.add_members() = body.member();
  return {to_json(fleet.upload(caller, header, body.chunks(true)))};
}

Written check(const Write& write, v1::CheckRequest::Header header, const Caller& caller, Fleet& fleet,
              const Limits& limits) {
  const Query query(write.parameters, {"name", "for", "target", "ort-version", "app-changes"});
  const std::string runtime = query.text("for"), name = query.text("name");
  if (!runtime.empty() && runtime != "opkiln" && runtime != "onnxruntime")
    refuse(Error::Kind::kInvalid, "'{}' is no value of for; known: onnxruntime, opkiln", excerpt(runtime));
  if (!runtime.empty())
    header.set_runtime(runtime == "opkiln" ? v1::RUNTIME_OPKILN : v1::RUNTIME_ONNXRUNTIME);
  header.set_target(query.text("target"));
  header.set_ort_version(query.text("ort-version"));
  header.set_app_changes(query.flag("app-changes"));
  Body body(write, name.empty() ? "model" : name, fleet, limits);
  *header.add_members() = body.member();
  const v1::CheckResponse response = fleet.check(caller, header, body.chunks(false));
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
