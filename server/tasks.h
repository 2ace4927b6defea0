// What `opkiln-server` does besides serving. Each works on the data folder itself, beside a running server or
// without one, and returns the exit status.
#pragma once

#include "server/settings.h"

namespace opkiln::tasks {

Task create_token, list_tokens, revoke_token;
Task backup, restore, verify;

}  // namespace opkiln::tasks
