#include "apps/cli/interrupts.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace halotile {
namespace {

std::atomic<int> received{0};

void watch(sigset_t signals) {
  int number = 0;
  sigwait(&signals, &number);
  received = number;
  // Wrappers such as `timeout` send one request twice, to the process and to its group.
  constexpr timespec echo{0, 300'000'000};
  constexpr timespec at_once{};
  constexpr timespec grace{1, 200'000'000};
  nanosleep(&echo, nullptr);
  while (sigtimedwait(&signals, nullptr, &at_once) > 0) {
  }
  sigtimedwait(&signals, nullptr, &grace);
  _exit(128 + number);
}

}  // namespace

// The signals are blocked in every thread and fetched by one. Unlike a handler, that also holds
// while a driver that is being loaded has its own handlers in place.
void catch_interrupts() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // not under nohup

  sigset_t blocked = signals;
  sigaddset(&blocked, SIGXFSZ);  // a write past `ulimit -f` then fails with an error
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  std::thread(watch, signals).detach();
}

int interrupt_signal() { return received; }

void leave(int status) {
  if (std::fflush(stdout) != 0 && status == 0) {
    std::perror("halotile: standard output");
    status = 1;
  }
#ifdef HALOTILE_SANITIZED
  std::exit(status);  // the leak check runs at exit
#else
  _exit(status);
#endif
}

}  // namespace halotile
