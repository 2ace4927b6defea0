#include "support/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <tuple>

#include "support/text.h"

namespace opkiln {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kCannotRun = 127;  // As shells have it.
constexpr size_t kMaxOutputBytes = 64 << 10;
constexpr int kPollMilliseconds = 100;
constexpr int kNiceness = 10;
// Ninja gives each compile a process group of its own, and needs a moment to end them.
constexpr auto kGrace = std::chrono::seconds(3);

std::vector<char*> pointers(const std::vector<std::string>& strings) {
  std::vector<char*> list(strings.size() + 1);
  for (size_t i = 0; i < strings.size(); ++i) list[i] = const_cast<char*>(strings[i].c_str());
  return list;
}

pid_t spawn(const Command& command, const Descriptor& output) {
  std::vector<std::string> environment = command.environment;
  environment.emplace_back("LC_ALL=C");
  if (const char* path = std::getenv("PATH")) environment.push_back(std::string("PATH=") + path);
  const std::vector<char*> argv = pointers(command.words), envp = pointers(environment);
  const Descriptor nothing("/dev/null", O_RDONLY);

  const pid_t child = fork();
  if (child < 0) throw_errno("cannot start " + command.words.front());
  if (child > 0) {
    setpgid(child, child);
    return child;
  }
  // Other threads may have held locks at the fork, so from here on nothing may allocate.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (command.yields) std::ignore = nice(kNiceness);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (command.memory_limit) {
    const rlimit limit{*command.memory_limit, *command.memory_limit};
    setrlimit(RLIMIT_DATA, &limit);
  }
  dup2(nothing.number(), STDIN_FILENO);
  dup2(output.number(), STDOUT_FILENO);
  dup2(output.number(), STDERR_FILENO);
  closefrom(STDERR_FILENO + 1);
  if (chdir(command.folder.c_str()) == 0) execvpe(argv[0], argv.data(), envp.data());
  _exit(kCannotRun);
}

class Transcript {
 public:
  explicit Transcript(const Command& command) : command_(command) {}

  void add(std::string_view bytes) {
    for (const char byte : bytes) {
      if (byte == '\n') {
        end_line();
      } else if (line_.size() <= kMaxOutputBytes) {
        line_ += byte == '\t' ? ' ' : byte;
      }
    }
  }

  std::string finish() {
    if (!line_.empty()) end_line();
    return std::move(text_);
  }

 private:
  void end_line() {
    const bool keep = !command_.on_line || command_.on_line(line_);
    if (keep && text_.size() < kMaxOutputBytes)
      text_ += printable(whole_characters(line_, kMaxOutputBytes)) + '\n';
    line_.clear();
  }

  const Command& command_;
  std::string line_, text_;
};

std::string failure_of(int status) {
  if (WIFSIGNALED(status)) return fmt::format("died of signal {}", WTERMSIG(status));
  if (WEXITSTATUS(status) == kCannotRun) return "could not be run";
  return WEXITSTATUS(status) ? fmt::format("exited with {}", WEXITSTATUS(status)) : "";
}

}  // namespace

Outcome run(const Command& command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("pipe");
  const Descriptor output(ends[0]);
  const pid_t child = spawn(command, Descriptor(ends[1]));

  const auto started = Clock::now();
  auto kill_at = Clock::time_point::max();
  std::string interruption;
  Transcript transcript(command);
  for (std::array<char, 4096> buffer{}; Clock::now() < kill_at;) {
    pollfd readable{output.number(), POLLIN, 0};
    if (poll(&readable, 1, kPollMilliseconds) > 0) {
      const ssize_t count = read(output.number(), buffer.data(), buffer.size());
      if (count == 0) break;
      if (count > 0) transcript.add({buffer.data(), static_cast<size_t>(count)});
    }
    const bool late = command.time_limit && Clock::now() - started > *command.time_limit;
    if (interruption.empty() && (late || (command.should_stop && command.should_stop()))) {
      interruption = late ? "ran out of time" : "was stopped";
      kill(-child, SIGTERM);
      kill_at = Clock::now() + kGrace;
    }
  }
  if (!interruption.empty()) kill(-child, SIGKILL);
  int status = 0;
  rusage used{};
  while (wait4(child, &status, 0, &used) < 0 && errno == EINTR) {
  }
  return {interruption.empty() ? failure_of(status) : interruption, transcript.finish(),
          interruption.empty() && WIFSIGNALED(status), static_cast<uint64_t>(used.ru_maxrss) * 1024};
}

}  // namespace opkiln
