// Which version of ONNX Runtime a call is about, and on which architectures.
#pragma once

#include <span>

#include "server/ort/runtime.h"
#include "storage/products.h"

namespace opkiln {

struct OrtVersion {
  // The one that is asked for, or else the products' own. Throws Error: kInvalid for an unknown one, and
  // kPrecondition if the products differ.
  explicit OrtVersion(std::string_view requested, std::span<const storage::ProductRecord> products = {});

  const ort::Runtime* runtime = &ort::Runtime::standard();
  bool is_pinned = false;  // By the call or by a setting.
  std::vector<std::string> warnings;
};

const ort::Runtime& runtime_of(const storage::ProductRecord& product);

// Those that any of the products names. One that names none, like no product at all, means all.
ort::Architectures architectures_of(std::span<const storage::ProductRecord> products);

// A line for each thing that keeps the product's version from loading the member.
std::vector<std::string> loading_warnings(const storage::ProductRecord& product, const MemberUsage& member);

}  // namespace opkiln
