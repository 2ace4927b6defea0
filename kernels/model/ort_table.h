// A table of an .ort file, whose fields are verified as they are read. That takes a third of the code of the
// generated verifier and accessors, which check every field first and then find it again.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <span>
#include <string_view>

#include "model/model.h"
#include "model/store.h"

namespace opkiln::model {

struct OrtFile {
  flatbuffers::Verifier verifier;
  Store& store;  // Pays for each table and string that is visited, as any number of others may share one.
};

// A field is named by its generated constant, such as fbs::Node::VT_NAME. One that is absent gives zero or
// nothing, as do all those of an absent table. Damage calls `fail`.
class OrtTable {
 public:
  using Field = flatbuffers::voffset_t;

  class List {
   public:
    size_t size() const { return offsets_.size(); }
    OrtTable operator[](size_t index) const;
    std::string_view text(size_t index) const;

   private:
    friend class OrtTable;

    OrtFile* file_ = nullptr;
    std::span<const uint32_t> offsets_;
  };

  static OrtTable root(OrtFile& file, Bytes bytes);

  explicit operator bool() const { return table_ != nullptr; }

  template <class T>
  T number(Field field, T otherwise = 0) const {
    const void* stored = find(field, sizeof(T));
    if (stored != nullptr) std::memcpy(&otherwise, stored, sizeof(T));
    return otherwise;
  }

  std::string_view text(Field field) const;               // It ends in a zero.
  Bytes numbers(Field field, size_t element_size) const;  // Its data are null only if the field is absent.

  OrtTable table(Field field) const;
  OrtTable required(Field field) const;
  List list(Field field) const;

 private:
  OrtTable(OrtFile& file, const uint8_t* start);

  const uint8_t* find(Field field, size_t size) const;

  OrtFile* file_;
  const flatbuffers::Table* table_;
};

}  // namespace opkiln::model
