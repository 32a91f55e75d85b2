#pragma once

namespace halotile {

// From now on SIGINT, SIGTERM and SIGHUP only ask the process to stop. If it has not left within a
// second and a half, say because a driver is compiling, or at a second signal, it is ended with the
// status 128+N. Call this before the first thread is started.
void catch_interrupts();

// The number of the signal that asked the process to stop, or 0.
int interrupt_signal();

// Flushes the standard streams and ends the process without the drivers' slow teardown.
[[noreturn]] void leave(int status);

}  // namespace halotile
