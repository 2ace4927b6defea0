// Fast Fourier transforms of any length, four signals at a time.
//
// Lengths with small prime factors take Stockham's passes, which need no reordering. Others become a
// convolution whose length is a power of two, as Bluestein showed. Sums are in double, so that the weak bins
// of a float signal are not lost in the rounding of the strong ones.
#pragma once

#include "base/arena.h"

namespace opkiln {

class Fourier {
 public:
  static constexpr int kSignals = 4;
  using Lanes = double __attribute__((vector_size(kSignals * sizeof(double))));

  // One sample of each signal.
  struct Sample {
    Lanes re, im;
  };
  struct Factor {
    double re, im;
  };

  // `length` is positive.
  Fourier(int64_t length, Arena& arena);

  int64_t length() const { return length_; }
  int64_t memory_size() const { return 2 * padded_; }

  // Takes the signals from the start of `memory`, and returns where in it their spectra are.
  Sample* transform(Sample* memory) const;

 private:
  Sample* passes(Sample* from, Sample* to) const;

  int64_t length_, padded_;
  Factor* roots_;             // Of unity, `padded_` of them.
  Factor* chirp_ = nullptr;   // These two only for Bluestein's way.
  Factor* filter_ = nullptr;  // The spectrum of the chirp's conjugate.
};

}  // namespace opkiln
