// What `opkiln-server` does besides serving. Each works on the data folder itself, beside a running server or
// without one, and returns the exit status.
#pragma once

#include "server/program/settings.h"

namespace opkiln::tasks {

int create_token(const Settings& settings);
int list_tokens(const Settings& settings);
int revoke_token(const Settings& settings);
int backup(const Settings& settings);
int restore(const Settings& settings);
int verify(const Settings& settings);

}  // namespace opkiln::tasks
