// The lists of words that kernels/cmake/build.json and the file of an object format give.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace opkiln {

using Words = std::vector<std::string>;

enum class ObjectFormat { kElf, kMachO, kPe, kWasm };

class Description {
 public:
  using Lists = std::map<std::string, Words>;

  // `traits` are the conditions that hold, and `given` what the files expect to be set, such as `root`.
  Description(ObjectFormat format, const std::set<std::string>& traits, Lists given = {});

  // Empty if it is not set.
  Words words(const std::string& name) const;
  std::string word(const std::string& name) const;

 private:
  Words expand(std::string text) const;

  Lists lists_;
};

}  // namespace opkiln
