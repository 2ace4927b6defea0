#pragma once

#include "support/should_stop.h"

namespace opkiln {

// Asked now and then during a long wait: whether the caller has gone.
using Abandoned = ShouldStop;

}  // namespace opkiln
