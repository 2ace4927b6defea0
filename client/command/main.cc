#include <cstdio>
#include <cstdlib>

#include "client/client.h"
#include "client/command/commands.h"
#include "support/text.h"

namespace opkiln::command {
namespace {

int run(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const std::string text = printable(argv[i]);
    // An unset shell variable must not come to mean the whole fleet, or the current folder.
    if (text.empty())
      throw std::runtime_error("the argument after '" + printable(argv[i - 1]) + "' is empty");
    if (text != argv[i]) throw std::runtime_error("'" + text + "' is not UTF-8, or has control characters");
  }
  const Invocation invocation = parse_command_line(argc, argv);
  if (!invocation.subcommand) return invocation.status;

  client::Connection connection = invocation.arguments.connection;
  if (const char* token = std::getenv("OPKILN_TOKEN")) connection.token = token;
  if (const char* command = std::getenv("OPKILN_TOKEN_COMMAND")) connection.token_command = command;
  Client client(connection);
  const int status = invocation.subcommand(client, invocation.arguments);
  if (std::fflush(stdout) != 0) throw_errno("standard output");
  return status;
}

}  // namespace
}  // namespace opkiln::command

int main(int argc, char** argv) {
  try {
    return opkiln::command::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "opkiln: %s\n", opkiln::printable_lines(error.what()).c_str());
    return 2;
  }
}
