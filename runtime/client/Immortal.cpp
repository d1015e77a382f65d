// Keeps a client library's static objects, and those of the libraries inside
// it, from being destroyed. Its own threads and the program's may still be
// using them while the process exits.

// The linker sends the library's registrations of destructors here.
extern "C" int __wrap___cxa_atexit(void (*)(void *), void *, void *) {
  return 0;
}
