#include "model/reader.h"

#include <cstring>

namespace opkiln::model {

Format format_of(Bytes file) {
  return file.size() >= 8 && std::memcmp(file.data() + 4, "ORTM", 4) == 0 ? Format::kOrt : Format::kOnnx;
}

}  // namespace opkiln::model
