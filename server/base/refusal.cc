#include "server/base/refusal.h"

#include <system_error>

#include "support/spelling.h"
#include "support/text.h"

namespace opkiln {

Error as_error(const std::exception& exception) {
  if (const auto* error = dynamic_cast<const Error*>(&exception)) return *error;
  const auto* failure = dynamic_cast<const std::system_error*>(&exception);
  if (failure && (failure->code().value() == ENOSPC || failure->code().value() == EDQUOT)) {
    return {Error::Kind::kNoRoom, "the server's disk is full; try again once it has room"};
  }
  if (failure && failure->code().value() == ECANCELED)
    return {Error::Kind::kCancelled, "the caller has gone"};
  return {Error::Kind::kInternal, exception.what()};
}

void refuse_unknown(std::string_view what, std::string_view name, std::span<const std::string> known) {
  constexpr size_t kFewEnoughToList = 6;
  std::string hint = nearest_name(name, known);
  if (!hint.empty()) {
    hint = fmt::format("; did you mean '{}'?", hint);
  } else if (!known.empty() && known.size() <= kFewEnoughToList) {
    hint = "; known: " + join(known, ", ");
  }
  refuse(Error::Kind::kNotFound, "unknown {} '{}'{}", what, excerpt(name), hint);
}

}  // namespace opkiln
