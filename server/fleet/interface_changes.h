// Whether an app that calls one model can call another in its place.
#pragma once

#include "server/usage/usage.h"

namespace opkiln {

// Each item is a phrase, such as "the input 'x' is gone".
struct InterfaceChanges {
  std::vector<std::string> breaking;
  std::vector<std::string>
      doubtful;  // They break only an app that gives optional inputs, or goes by position.
};

InterfaceChanges compare_interfaces(std::span<const Port> before, std::span<const Port> after);

}  // namespace opkiln
