// The bytes of a product's files, of which equal ones count once.
#pragma once

#include "storage/weights.h"

namespace opkiln::storage {

// The catalog stores these numbers.
enum class Measure : uint8_t {
  kStored,   // What the server keeps for its members and releases.
  kShipped,  // What its models take on a device.
};

struct SizedFile {
  std::string digest;
  int64_t size = 0;

  auto operator<=>(const SizedFile&) const = default;
};

// Those that count for a member.
std::vector<SizedFile> files_of(const ModelRecord& model, const Weights& weights, Measure measure);

// A product's bytes, as a change is made to its files. It reads only those that the change concerns.
class Footprint {
 public:
  // `product` is 0 for one that does not exist.
  Footprint(Database& db, Id product, Measure measure);

  void add(Database& db, const std::vector<SizedFile>& files) { count(db, files, 1); }
  void remove(Database& db, const std::vector<SizedFile>& files) { count(db, files, -1); }

  Measure measure() const { return measure_; }
  int64_t bytes_before() const { return bytes_before_; }
  int64_t bytes() const { return bytes_; }

  // The product's files must be as they were.
  void apply(Database& db, Id product) const;

 private:
  void count(Database& db, const std::vector<SizedFile>& files, int step);

  Id product_;
  Measure measure_;
  int64_t bytes_before_, bytes_;
  std::map<SizedFile, int64_t> holders_;
};

// Whether the server keeps the blob for one of the products' members or releases.
bool stores_blob(Database& db, const Lines& products, const std::string& digest);

// The names of those whose footprints differ from ones made afresh.
Lines products_with_wrong_footprints(Database& db);

}  // namespace opkiln::storage
