// Reads kernels/cmake/manifest.cmake and the file of an object format, as CMake would.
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
  using Variables = std::map<std::string, Words>;

  // `traits` are the conditions that hold, and `given` what the files expect to be set, such as `root`.
  Description(ObjectFormat format, const std::set<std::string>& traits, Variables given = {});

  // Empty if it is not set.
  Words words(const std::string& name) const;
  std::string word(const std::string& name) const;

 private:
  void read(const std::string& path, const std::set<std::string>& traits);
  void set(const Words& arguments);

  Variables variables_;
};

}  // namespace opkiln
