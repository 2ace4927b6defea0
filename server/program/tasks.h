// What `opkiln-server` does besides serving. Each works on the data folder itself, beside a running server or
// without one, and returns the exit status.
#pragma once

#include "server/program/settings.h"
#include "storage/database.h"

namespace opkiln::tasks {

int create_token(const Settings& settings);
int list_tokens(const Settings& settings);
int revoke_token(const Settings& settings);
int confirm_tokens(const Settings& settings);
// Empty unless there are any.
std::string advice_on_suspended_tokens(storage::Database& db);

int backup(const Settings& settings);
int restore(const Settings& settings);
int verify(const Settings& settings);

int list_set_aside(const Settings& settings);
int delete_set_aside(const Settings& settings);

}  // namespace opkiln::tasks
