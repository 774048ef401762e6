// The Cortex-M0+: runs group 0 for the other core.
#include "board.hpp"
#include "halves.hpp"

namespace {

using Doorbell = kilonet::Psoc6Doorbell<9, 8>;

kilonet::Worker<halves::Group<0>, Doorbell, kilonet::CounterClock<board::kPsoc6Microseconds>>
    worker;

}  // namespace

/// On a board, Doorbell::enable() lets the bell's interrupt call serve() instead.
int firmware_main() {
  for (;;) {
    if (Doorbell::is_rung()) worker.serve(board::shared<kilonet::Mailbox>());
  }
}
