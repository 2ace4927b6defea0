#pragma once

#include "model/model.h"

namespace opkiln {

// A file mapped for reading. It has no destructor, so that it may be open when `fail` is called: whoever
// catches the failure closes it.
class MappedFile {
 public:
  void open(const char* path);
  void close();

  model::Bytes bytes() const { return bytes_; }

  // Gives the memory of a part that has been read back to the system. The part stays readable.
  void release(model::Bytes part) const;

 private:
  model::Bytes bytes_;
};

}  // namespace opkiln
