#pragma once

#include <cstdint>
#include <span>

#include "server/usage/usage.h"

namespace opkiln {

// Takes a file through the server's analysis and, if that accepts it, through all that is made of its usage.
// The result is libFuzzer's: a file that turns out to have another format is kept out of the corpus.
int fuzz_upload(MemberFormat format, std::span<const uint8_t> file);

}  // namespace opkiln
