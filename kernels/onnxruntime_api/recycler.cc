#include "onnxruntime_api/recycler.h"

#include <utility>

namespace opkiln::onnxruntime {

// The data follow it.
struct alignas(os::kAlignment) Recycler::Block {
  Block* next;
  size_t bytes;
};

Recycler::Recycler()
    : Allocator{.free = [](Allocator* self, void* data) { static_cast<Recycler*>(self)->give_back(data); }} {}

void* Recycler::take(size_t bytes) {
  os::lock(mutex_);
  Block** link = &spares_;
  while (*link != nullptr && (*link)->bytes != bytes) link = &(*link)->next;
  Block* block = *link;
  if (block != nullptr) {
    *link = block->next;
    --spare_count_;
  } else if ((block = static_cast<Block*>(os::allocate(sizeof(Block) + bytes))) != nullptr) {
    block->bytes = bytes;
  }
  references_ += block != nullptr ? 1 : 0;
  os::unlock(mutex_);
  return block != nullptr ? block + 1 : nullptr;
}

void Recycler::give_back(void* data) {
  Block* block = static_cast<Block*>(data) - 1;
  os::lock(mutex_);
  if (spare_count_ < most_spares) {
    block->next = std::exchange(spares_, block);
    ++spare_count_;
  } else {
    os::deallocate(block);
  }
  unlock_and_release();
}

void Recycler::drop_spares() {
  os::lock(mutex_);
  for (; spare_count_ > 0; --spare_count_) os::deallocate(std::exchange(spares_, spares_->next));
  os::unlock(mutex_);
}

void Recycler::close() {
  os::lock(mutex_);
  most_spares = 0;
  os::unlock(mutex_);
  drop_spares();
  os::lock(mutex_);
  unlock_and_release();
}

void Recycler::unlock_and_release() {
  const bool is_last = --references_ == 0;
  os::unlock(mutex_);
  if (is_last) destroy(this);
}

}  // namespace opkiln::onnxruntime
