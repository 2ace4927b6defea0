// What is sent for local files.
#pragma once

#include <functional>
#include <map>

#include "client/external_files.h"
#include "client/local_files.h"
#include "opkiln/v1/members.pb.h"

namespace opkiln::client {

// A file, or the outline that stands for it.
struct Payload {
  // Stops once `take` returns false. Only one chunk of a file is in memory at a time.
  bool for_each_chunk(const std::function<bool(std::string_view)>& take) const;

  // Throws unless it is an outline or a config.
  void check_has_no_weights() const;

  Path path;
  std::string outline;  // Empty if the file goes as it is.
  uint64_t size = 0;
};

class Payloads {
 public:
  // Without `sends_external`, external files are only described. Throws for a file that no server would take.
  Payloads(const std::vector<LocalFile>& files, bool sends_external);

  const google::protobuf::RepeatedPtrField<v1::Member>& members() const { return members_; }
  // About all that could be sent.
  v1::FindMissingFilesRequest question(const std::string& product) const;
  const Payload& at(const std::string& digest) const { return by_digest_.at(digest); }

 private:
  void add_member(const LocalFile& file, v1::Member& member);
  void add_external_file(const ExternalFile& file, bool is_withheld, bool is_wanted, v1::Member& member);

  google::protobuf::RepeatedPtrField<v1::Member> members_;
  v1::FindMissingFilesRequest question_;
  std::map<std::string, Payload> by_digest_;
  std::map<Path, v1::ExternalFile> hashed_;  // Several models may share their weights.
};

}  // namespace opkiln::client
