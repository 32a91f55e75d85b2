// Debian's static HDF5 is compiled for programs, and reaches the standard streams in a way that a
// shared library can allow only for its own variables. The linker's --wrap leads it to these.

#include <stdio.h>

extern FILE* __real_stdin;
extern FILE* __real_stdout;
extern FILE* __real_stderr;

__attribute__((visibility("hidden"))) FILE* __wrap_stdin;
__attribute__((visibility("hidden"))) FILE* __wrap_stdout;
__attribute__((visibility("hidden"))) FILE* __wrap_stderr;

__attribute__((constructor(101))) static void copy_streams(void) {
  __wrap_stdin = __real_stdin;
  __wrap_stdout = __real_stdout;
  __wrap_stderr = __real_stderr;
}
