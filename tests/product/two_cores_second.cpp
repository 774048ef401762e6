// The other end of two_cores_first.cpp. It works only when the bell has rung, or on mps2-an521 only
// in an interrupt.
#include "board.hpp"
#include "counting.hpp"

namespace {

#ifdef STRANGER
using Model = counting::Stranger<1>;
#else
using Model = counting::Group<1>;
#endif

#ifdef ON_AN521
using Doorbell = kilonet::NoDoorbell;
#else
using Doorbell = kilonet::Psoc6Doorbell<9, 8>;
#endif

kilonet::Worker<Model, Doorbell, kilonet::SysTickClock> worker;

}  // namespace

#ifdef ON_AN521

void systick_handler() { worker.serve(board::shared<kilonet::Mailbox>()); }

int firmware_main() {
  board::detail::device_register(0xE000'E014) = 5000;
  board::detail::device_register(0xE000'E010) = 7;  // On, with its interrupt, on the core's clock.
  for (;;) asm volatile("wfi");
}

#else

int firmware_main() {
  for (;;) {
    if (Doorbell::is_rung()) worker.serve(board::shared<kilonet::Mailbox>());
  }
}

#endif
