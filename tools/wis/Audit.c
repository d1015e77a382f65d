// The LD_AUDIT library. It gives a program WIS's CUDA libraries in place of
// NVIDIA's, however the program names them. It is loaded into every process
// under `wis run`, in a namespace of its own, where a second copy of libc would
// cost time and thread-local storage. So it uses none.

#define _GNU_SOURCE
#include <link.h>
#include <linux/limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

static struct {
  const char *unversioned;
  const char *version;
  char path[PATH_MAX];
} substitutes[] = {{"libcudart.so", ".13"}, {"libcuda.so", ".1"}};

enum { Runtime, Driver, SubstituteCount };

/// What follows `prefix` in `text`, or null if it does not start so.
static const char *after(const char *text, const char *prefix) {
  for (; *prefix; ++text, ++prefix)
    if (*text != *prefix)
      return NULL;
  return text;
}

/// The first `stop` in `text`, or its end.
static const char *find(const char *text, char stop) {
  while (*text && *text != stop)
    ++text;
  return text;
}

static const char *baseName(const char *begin, const char *end) {
  while (end != begin && end[-1] != '/')
    --end;
  return end;
}

static char *append(char *to, const char *begin, const char *end) {
  while (begin != end)
    *to++ = *begin++;
  return to;
}

static void print(const char *text) {
  long call = SYS_write;
  __asm__ volatile("syscall"
                   : "+a"(call)
                   : "D"(STDERR_FILENO), "S"(text), "d"(find(text, 0) - text)
                   : "rcx", "r11", "memory");
}

static void useFolder(const char *begin, const char *end) {
  if (end - begin > PATH_MAX - NAME_MAX)
    return;
  for (int i = 0; i < SubstituteCount; ++i) {
    const char *name = substitutes[i].unversioned;
    const char *version = substitutes[i].version;
    char *to = append(substitutes[i].path, begin, end);
    to = append(to, name, find(name, 0));
    *append(to, version, find(version, 0)) = 0;
  }
}

/// The substitutes lie beside this library, whose path is in LD_AUDIT.
__attribute__((constructor)) static void locate(int argc, char **argv,
                                                char **environment) {
  for (; *environment; ++environment) {
    const char *entry = after(*environment, "LD_AUDIT=");
    while (entry && *entry) {
      const char *end = find(entry, ':');
      const char *name = baseName(entry, end);
      if (after(name, WIS_AUDIT_NAME) == end) {
        useFolder(entry, name);
        return;
      }
      entry = *end ? end + 1 : end;
    }
  }
}

/// Whether `suffix` is empty, or numbers such as ".13.0.96".
static bool isVersion(const char *suffix) {
  while (*suffix == '.' || (*suffix >= '0' && *suffix <= '9'))
    ++suffix;
  return !*suffix;
}

static bool isSupportedRuntime(const char *version) {
  const char *minor = after(version, substitutes[Runtime].version);
  return !*version || (minor && (!*minor || *minor == '.'));
}

/// The search goes on all the same, since the program may never call CUDA.
static void reportRuntime(const char *name, const struct link_map *user) {
  static bool reported;
  if (reported)
    return;
  reported = true;
  print("wis: ");
  print(*user->l_name ? user->l_name : "this program");
  print(" asks for ");
  print(name);
  print(", but WIS provides only CUDA 13's runtime; rebuild it with CUDA 13\n");
}

EXPORT unsigned la_version(unsigned version) {
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

EXPORT char *la_objsearch(const char *path, uintptr_t *cookie, unsigned flag) {
  if (flag != LA_SER_ORIG)
    return (char *)path;
  const char *name = baseName(path, find(path, 0));
  for (int i = 0; i < SubstituteCount; ++i) {
    const char *version = after(name, substitutes[i].unversioned);
    if (!version || !isVersion(version) || !*substitutes[i].path)
      continue;
    if (i == Driver || isSupportedRuntime(version))
      return substitutes[i].path;
    reportRuntime(name, (const struct link_map *)*cookie);
  }
  return (char *)path;
}
