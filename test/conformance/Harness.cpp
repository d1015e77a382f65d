// Runs the cases in child processes, so that a crash, a hang or a sticky error
// fails one case alone.

#include "test/conformance/Harness.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>

namespace wis::conformance {
namespace {

constexpr unsigned secondsForACase = 120;
constexpr int failedStatus = 70, skippedStatus = 71;

struct Case {
  std::string name;
  void (*body)();
  bool isolated;
};

std::vector<Case> &registered() {
  static std::vector<Case> cases;
  return cases;
}

/// Shared with the children. It also carries their messages past any Capture.
struct Progress {
  size_t passed;
  char message[2048];
};
Progress *progress;

[[noreturn]] void leave(int status, const std::string &message) {
  std::snprintf(progress->message, sizeof progress->message, "%s",
                message.c_str());
  std::fflush(nullptr);
  _exit(status);
}

/// Runs cases up to the first that does not pass, and returns the process's
/// wait status.
int runInChild(std::span<const Case> cases) {
  *progress = {};
  std::fflush(nullptr);
  pid_t child = fork();
  if (child == 0) {
    for (const Case &each : cases) {
      alarm(secondsForACase);
      each.body();
      // An error that a case provoked must not reach the next one.
      if (!each.isolated)
        cudaGetLastError();
      // The last case passes only once the process has ended well.
      if (&each == &cases.back())
        break;
      ++progress->passed;
      std::printf("ok    %s\n", each.name.c_str());
      std::fflush(stdout);
    }
    std::exit(0);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) {
    std::perror("wis-conformance: cannot run a child process");
    std::exit(1);
  }
  return status;
}

std::string explain(int status) {
  if (WIFSIGNALED(status))
    return WTERMSIG(status) == SIGALRM ? "timed out"
                                       : strsignal(WTERMSIG(status));
  return *progress->message ? progress->message
                            : "exit status " + show(WEXITSTATUS(status));
}

bool run(std::span<const Case> cases) {
  progress = static_cast<Progress *>(mmap(nullptr, sizeof(Progress),
                                          PROT_READ | PROT_WRITE,
                                          MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  size_t total = cases.size(), failed = 0, skipped = 0;
  while (!cases.empty()) {
    // The isolated cases are sorted last.
    size_t shared =
        std::ranges::find(cases, true, &Case::isolated) - cases.begin();
    int status = runInChild(cases.first(std::max<size_t>(shared, 1)));
    const char *name = cases[progress->passed].name.c_str();
    if (status == 0) {
      std::printf("ok    %s\n", name);
    } else if (WIFEXITED(status) && WEXITSTATUS(status) == skippedStatus) {
      std::printf("skip  %s: %s\n", name, progress->message);
      ++skipped;
    } else {
      std::printf("FAIL  %s: %s\n", name, explain(status).c_str());
      ++failed;
    }
    cases = cases.subspan(progress->passed + 1);
  }
  std::printf("%zu passed, %zu failed, %zu skipped, on %s\n",
              total - failed - skipped, failed, skipped,
              underWis() ? "WIS" : "NVIDIA's driver");
  return failed == 0;
}

int runCommand(std::vector<std::string> prefixes) {
  if (std::erase(prefixes, "--help")) {
    std::puts("usage: [wis run] wis-conformance [--list] [PREFIX...]\n\n"
              "Runs or lists the cases whose names start with a PREFIX; by "
              "default, all.");
    return 0;
  }
  bool list = std::erase(prefixes, "--list");
  std::vector<Case> &cases = registered();
  for (const std::string &prefix : prefixes)
    if (std::ranges::none_of(
            cases, [&](const Case &c) { return c.name.starts_with(prefix); })) {
      std::fprintf(stderr, "wis-conformance: no case starts with '%s'\n",
                   prefix.c_str());
      return 2;
    }
  if (!prefixes.empty())
    std::erase_if(cases, [&](const Case &each) {
      return std::ranges::none_of(
          prefixes, [&](auto &p) { return each.name.starts_with(p); });
    });
  std::ranges::sort(
      cases, {}, [](const Case &c) { return std::pair(c.isolated, c.name); });
  if (!list)
    return run(cases) ? 0 : 1;
  for (const Case &each : cases)
    std::puts(each.name.c_str());
  return 0;
}

} // namespace

Registration::Registration(const char *name, void (*body)(),
                           bool isolated) noexcept {
  registered().push_back({name, body, isolated});
}

void fail(const Site &site, const std::string &detail) {
  std::string place =
      basename(site.file) + (':' + std::to_string(site.line)) + ": ";
  leave(failedStatus,
        place + (detail.empty() ? "" : detail + ", in ") + site.text);
}

void skip(const char *why) { leave(skippedStatus, why); }

bool underWis() {
  return dlopen("libwis.so.0", RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

std::string showFloat(double value) {
  char text[64];
  std::snprintf(text, sizeof text, "%.17g (%a)", value, value);
  return text;
}

std::string showInteger(unsigned long long bits, bool negative) {
  char text[64];
  std::snprintf(text, sizeof text, negative ? "%lld" : "%llu", bits);
  if (bits >= 4096)
    std::snprintf(text + std::strlen(text), 32, " (%#llx)", bits);
  return text;
}

Capture::Capture(int descriptor)
    : descriptor(descriptor), saved(dup(descriptor)),
      file(memfd_create("capture", 0)) {
  std::fflush(nullptr);
  CHECK(dup2(file, descriptor) >= 0);
}

Capture::~Capture() {
  dup2(saved, descriptor);
  close(saved);
  close(file);
}

std::string Capture::finish() {
  std::fflush(nullptr);
  CHECK(dup2(saved, descriptor) >= 0);
  std::string text(lseek(file, 0, SEEK_END), '\0');
  CHECK_EQ(pread(file, text.data(), text.size(), 0), text.size());
  return text;
}

DeviceBuffer::DeviceBuffer(size_t bytes, const void *contents) : bytes(bytes) {
  CUDA(cudaMalloc(&address, bytes));
  if (contents)
    CUDA(cudaMemcpy(address, contents, bytes, cudaMemcpyHostToDevice));
  else
    CUDA(cudaMemset(address, 0, bytes));
  CUDA(cudaStreamSynchronize(nullptr));
}

// After a fault, which some cases cause, freeing fails too.
DeviceBuffer::~DeviceBuffer() { cudaFree(address); }

void DeviceBuffer::copyTo(void *host) const {
  CUDA(cudaPeekAtLastError());
  CUDA(cudaMemcpy(host, address, bytes, cudaMemcpyDeviceToHost));
}

} // namespace wis::conformance

int main(int argc, char **argv) {
  return wis::conformance::runCommand({argv + 1, argv + argc});
}
