#include "support/process.hpp"

#include <csignal>

#include "catch.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

TEST_CASE("A sandbox changes nothing here, and tells how it ended") {
  volatile unsigned count = 0;
  CHECK(survives_in_sandbox([&] { count = 1; }, 60));
  CHECK(count == 0);
  CHECK_THROWS_WITH(survives_in_sandbox([] { refuse("100% wrong"); }, 60), "100% wrong");
  CHECK_FALSE(survives_in_sandbox([] { std::raise(SIGKILL); }, 60));
  const auto for_ever = [&] {
    while (true) count = count + 1;
  };
  CHECK_FALSE(survives_in_sandbox(for_ever, 1));
}

TEST_CASE("A child process answers by pipes, and tells how it ended") {
  ChildProcess child({"sh", "-c", "cat; echo $TMPDIR >&2; exit 3"}, {"", true, "/a b"});
  CHECK(child.write("ping", 4));
  CHECK(child.read(4) == "ping");
  CHECK(child.read_all() == "/a b\n");
  CHECK_FALSE(child.write("late", 4));
  CHECK(child.wait().code == 3);
  CHECK(ChildProcess({"sh", "-c", "kill -KILL $$"}, {}).wait().signal == SIGKILL);
  CHECK_THROWS_AS(ChildProcess({"/no/such/program"}, {}), Refusal);
}

}  // namespace kilonet::compiler
