// Makes a data folder for benchmarks that start a real server.
#include "tests/bench/synthetic_catalog.h"

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: fill_catalog DATA_FOLDER MODELS");
  opkiln::storage::Store store(argv[1]);
  opkiln::fill_catalog(store, std::stoll(argv[2]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
