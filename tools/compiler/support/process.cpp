#include "support/process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

#include <algorithm>
#include <iterator>
#include <sstream>
#include <utility>

#include "support/interrupts.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {
namespace {

/// libuv aborts if a file of its own has the number of a standard stream, which our caller may have
/// closed. A write to such a stream still fails.
void reserve_standard_streams() {
  for (int stream = 0; stream <= 2; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

}  // namespace

/// Its calls block.
class Pipe {
 public:
  enum End { kReading, kWriting };

  Pipe() {
    reserve_standard_streams();
    if (uv_pipe(ends_, 0, 0) != 0) refuse("cannot open a pipe; close some programs");
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    close(kReading);
    close(kWriting);
  }

  uv_stdio_container_t for_child(End end) const {
    uv_stdio_container_t stream = {UV_INHERIT_FD, {}};
    stream.data.fd = ends_[end];
    return stream;
  }

  void close(End end) {
    uv_fs_t request;
    if (ends_[end] >= 0) uv_fs_close(nullptr, &request, std::exchange(ends_[end], -1), nullptr);
  }

  bool write(const void* bytes, std::size_t count) const {
    char* const first = static_cast<char*>(const_cast<void*>(bytes));
    return transfer(uv_fs_write, kWriting, first, count) == count;
  }

  std::string read(std::size_t count) const {
    std::string bytes(count, '\0');
    bytes.resize(transfer(uv_fs_read, kReading, bytes.data(), count));
    return bytes;
  }

  std::string read_all() const {
    std::string bytes;
    for (std::string piece; !(piece = read(1 << 16)).empty();) bytes += piece;
    return bytes;
  }

 private:
  /// Returns how many bytes have passed, which is fewer if the other end is closed.
  std::size_t transfer(decltype(uv_fs_read)* call, End end, char* bytes, std::size_t count) const {
    constexpr std::size_t kMostAtOnce = 1 << 30;
    std::size_t done = 0;
    while (done < count) {
      const uv_buf_t buffer =
          uv_buf_init(bytes + done, static_cast<unsigned>(std::min(count - done, kMostAtOnce)));
      uv_fs_t request;
      const int moved = call(nullptr, &request, ends_[end], &buffer, 1, -1, nullptr);
      uv_fs_req_cleanup(&request);
      if (moved <= 0 && moved != UV_EINTR) break;
      done += std::max(moved, 0);
    }
    return done;
  }

  uv_file ends_[2] = {-1, -1};
};

namespace {

/// As `exec` takes them. `words` must outlive the result.
std::vector<char*> pointers_to(const Command& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Command environment_with(const Path& temporary) {
  Command variables;
  if (!temporary.empty()) variables.push_back("TMPDIR=" + temporary.string());
  uv_env_item_t* items = nullptr;
  int count = 0;
  if (uv_os_environ(&items, &count) != 0) throw std::bad_alloc();
  for (int i = 0; i < count; ++i) {
    const std::string name = items[i].name;
    if (temporary.empty() || name != "TMPDIR") variables.push_back(name + '=' + items[i].value);
  }
  uv_os_free_environ(items, count);
  return variables;
}

[[noreturn]] void run_sandboxed(const std::function<void()>& work, rlim_t seconds,
                                const Pipe& messages) {
  const rlimit time = {seconds, seconds};
  const rlimit no_dump = {0, 0};
  setrlimit(RLIMIT_CPU, &time);
  setrlimit(RLIMIT_CORE, &no_dump);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  try {
    work();
  } catch (const Refusal& refusal) {
    const std::string message = refusal.what();
    messages.write(message.data(), message.size());
  } catch (const std::exception&) {
    _exit(0);  // The real run will tell of it.
  }
  _exit(0);
}

}  // namespace

Command split_words(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), std::istream_iterator<std::string>()};
}

Path own_program() {
  std::string path(1 << 15, '\0');
  std::size_t size = path.size();
  if (const int error = uv_exepath(path.data(), &size); error != 0)
    refuse("cannot find where Kilonet is installed: {}", uv_strerror(error));
  return path.substr(0, size);
}

TemporaryFolder::TemporaryFolder() {
  const Uninterrupted until_listed;
  std::error_code error;
  const Path parent = std::filesystem::temp_directory_path(error);
  if (error) refuse("cannot make a temporary folder: {}; {}", error.message(), kTemporaryRemedy);
  const std::string pattern = std::filesystem::absolute(parent / "kilonet-XXXXXX").string();
  uv_fs_t request;
  const int result = uv_fs_mkdtemp(nullptr, &request, pattern.c_str(), nullptr);
  if (result == 0) path_ = request.path;
  uv_fs_req_cleanup(&request);
  if (result != 0)
    refuse("cannot make a temporary folder: {}; {}", uv_strerror(result), kTemporaryRemedy);
  until_listed.leftovers().folders.insert(path_);
}

TemporaryFolder::~TemporaryFolder() {
  const Uninterrupted until_gone;
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  until_gone.leftovers().folders.erase(path_);
}

Path TemporaryFolder::write(const std::string& name, const std::string& bytes) const {
  try {
    write_files({{path_ / name, bytes}});
  } catch (const Refusal& refusal) {
    refuse("{}; {}", refusal.what(), kTemporaryRemedy);
  }
  return path_ / name;
}

struct ChildProcess::State {
  Pipe input;
  Pipe output;
  uv_loop_t loop = {};
  uv_process_t process = {};
  ExitStatus status;

  static void on_exit(uv_process_t* process, std::int64_t code, int signal) {
    static_cast<State*>(process->data)->status = {code, signal};
  }

  /// Waits for the process, if one was started.
  void finish() {
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_close(reinterpret_cast<uv_handle_t*>(&process), nullptr);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    process.data = nullptr;
  }
};

ChildProcess::ChildProcess(const Command& command, const Options& options)
    : state_(std::make_unique<State>()) {
  State& state = *state_;
  const Command environment = environment_with(options.temporary);
  std::vector<char*> arguments = pointers_to(command);
  std::vector<char*> variables = pointers_to(environment);
  const uv_stdio_container_t output = state.output.for_child(Pipe::kWriting);
  uv_stdio_container_t streams[] = {state.input.for_child(Pipe::kReading), output, output};
  if (!options.reads_errors) streams[2].data.fd = 2;
  uv_process_options_t spawning = {};
  spawning.exit_cb = State::on_exit;
  spawning.file = arguments[0];
  spawning.args = arguments.data();
  spawning.env = variables.data();
  spawning.stdio_count = 3;
  spawning.stdio = streams;

  const Uninterrupted until_listed;
  // libuv gives a child every signal's default action, so under nohup it must leave the terminal.
  if (ignores_an_interrupt()) spawning.flags = UV_PROCESS_DETACHED;
  if (uv_loop_init(&state.loop) != 0) refuse("cannot start a process; close some programs");
  state.process.data = &state;
  if (const int error = uv_spawn(&state.loop, &state.process, &spawning); error != 0) {
    state.finish();
    refuse("cannot start {}: {}; {}", command[0], uv_strerror(error), options.remedy);
  }
  until_listed.leftovers().processes.insert(state.process.pid);
  state.input.close(Pipe::kReading);
  state.output.close(Pipe::kWriting);
}

ChildProcess::~ChildProcess() { wait(); }

bool ChildProcess::write(const void* bytes, std::size_t count) const {
  return state_->input.write(bytes, count);
}

std::string ChildProcess::read(std::size_t count) const { return state_->output.read(count); }

std::string ChildProcess::read_all() {
  state_->input.close(Pipe::kWriting);
  return state_->output.read_all();
}

ExitStatus ChildProcess::wait() {
  if (state_->process.data == nullptr) return state_->status;
  state_->input.close(Pipe::kWriting);
  state_->output.close(Pipe::kReading);
  state_->finish();
  Uninterrupted().leftovers().processes.erase(state_->process.pid);
  return state_->status;
}

// libuv has no call that copies a process or limits its time, so this is POSIX.
bool survives_in_sandbox(const std::function<void()>& work, std::size_t seconds) {
  Pipe messages;
  const pid_t child = fork();
  if (child < 0) refuse("cannot start a process; close some programs");
  if (child == 0) run_sandboxed(work, seconds, messages);
  messages.close(Pipe::kWriting);
  const std::string message = messages.read_all();
  int status = 0;
  waitpid(child, &status, 0);
  if (status == 0 && !message.empty()) throw Refusal(message);
  return status == 0;
}

}  // namespace kilonet::compiler
