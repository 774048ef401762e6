// The second core's firmware behind `kilonet profile --split`.
#include "frames.hpp"

namespace {

kilonet::Worker<net::Group<GROUP>, kilonet::NoDoorbell, harness::Clock> worker;

}  // namespace

int firmware_main() {
  for (;;) worker.serve(board::shared<kilonet::Mailbox>());
}
