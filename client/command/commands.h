// The subcommands of `opkiln`, and what the command line tells them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/command/criteria.h"
#include "client/connection.h"

namespace opkiln::client {
class Client;
}

namespace opkiln::command {

using client::Client;

// An option means the same in every subcommand that takes it.
struct Arguments {
  client::Connection connection;
  bool json = false;

  // What it is about.
  std::string product, release, live_releases;
  std::vector<std::string> products;
  bool fleet = false, all_kernels = false;
  std::vector<std::string> operands;

  // Changes.
  std::string name, author;
  std::vector<std::string> labels;
  bool sync = false, no_weights = false, whole_product = false, of_models = false;
  uint64_t bytes = 0;
  std::optional<uint32_t> expected_revision;

  // Queries.
  std::string domain, op, type;
  std::vector<std::string> by;
  uint32_t limit = 20;

  // Exports and libraries.
  std::string runtime, optimization, optimize, target, api;
  std::string ort_version, from_version;
  std::vector<std::string> architectures, custom_ops, global_types, targets;
  bool stock = false, no_types = false, source = false;
  bool verify = false, symbols = false, no_verify = false, no_wait = false, no_library = false, quick = false;

  // The gate.
  std::string samples;
  Criteria criteria;
  bool app_changes = false;

  // Files to write.
  std::string output, into, markdown, junit;
};

// Each returns the exit status, and throws on an error.
using Subcommand = int(Client& client, const Arguments& arguments);

Subcommand upload, remove, pin, unpin, budget, set, products, members, history, revision,
    collect_garbage;                                                                     // products.cc
Subcommand usage, why, config, header, needed;                                           // usage.cc
Subcommand upgrade;                                                                      // upgrade.cc
Subcommand check;                                                                        // check.cc
Subcommand build, list_builds, watch_build, cancel_build, kernels, targets, size, diff;  // libraries.cc
Subcommand create_release, list_releases, retire_release, download_release;              // releases.cc

struct Invocation {
  Subcommand* subcommand = nullptr;  // Null if help or an error has been printed instead.
  int status = 0;                    // To exit with in that case.
  Arguments arguments;
};

Invocation parse_command_line(int argc, char** argv);

}  // namespace opkiln::command
