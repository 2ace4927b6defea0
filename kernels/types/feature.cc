#include "types/feature.h"

#include "base/word_list.h"

namespace opkiln {

const char* name_of(Feature feature) {
  return nth_word(
      "ungrouped\0grouped\0clamp-activation\0curved-activation\0nearest\0linear\0cubic\0dense-3x3\0"
      "dense-line\0few-filters\0strips\0unicode-classes\0narrow-groups\0wide-depthwise\0cache",
      static_cast<int>(feature));
}

}  // namespace opkiln
