#include "model/store.h"

#include "base/failure.h"

namespace opkiln::model {

void Store::spend(uint64_t bytes) {
  require(bytes <= budget_, "over the limit: the model unfolds to over 1 GiB more than its file holds");
  budget_ -= bytes;
}

void* Store::allocate(size_t count, size_t size) {
  spend(uint64_t{count} * size);
  return arena_.allocate(count, size);
}

std::string_view Store::copy(std::string_view text) {
  spend(text.size());
  return arena_.copy(text);
}

}  // namespace opkiln::model
