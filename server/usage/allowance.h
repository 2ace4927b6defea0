#pragma once

#include <cstdint>
#include <utility>

#include "support/should_stop.h"

namespace opkiln {

// The memory that one analysis may take. As it is drawn on, it also asks whether the work is still wanted.
class Allowance {
 public:
  struct Exceeded : std::exception {
    const char* what() const noexcept override { return "the analysis has used up its memory"; }
  };

  Allowance() = default;
  Allowance(uint64_t bytes, ShouldStop should_stop) : bytes_(bytes), should_stop_(std::move(should_stop)) {}

  // For code that cannot throw. Once it has returned false, `check` throws the reason.
  bool try_take(uint64_t bytes) {
    constexpr uint64_t kBytesBetweenQuestions = 1 << 20;
    const uint64_t before = std::exchange(taken_, taken_ + bytes);
    if (before / kBytesBetweenQuestions != taken_ / kBytesBetweenQuestions && should_stop_()) stopped_ = true;
    return !stopped_ && taken_ <= bytes_;
  }

  // Throws Exceeded, or as `heed` does.
  void check() const {
    if (stopped_) heed(should_stop_);
    if (taken_ > bytes_) throw Exceeded();
  }

  void take(uint64_t bytes) {
    if (!try_take(bytes)) check();
  }

 private:
  uint64_t bytes_ = UINT64_MAX, taken_ = 0;
  ShouldStop should_stop_ = never;
  bool stopped_ = false;
};

}  // namespace opkiln
