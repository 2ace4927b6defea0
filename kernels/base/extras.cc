#include "base/extras.h"

#include "base/failure.h"

namespace opkiln {

void fail_without(Extra extra) { fail("this library was built without %s", name_of(extra)); }

}  // namespace opkiln
