#include "support/rehearsal.hpp"

#include <csignal>

#include "catch.hpp"
#include "support/refusal.hpp"

namespace kilonet::compiler {

TEST_CASE("A rehearsal changes nothing here, and tells how it ended") {
  volatile unsigned count = 0;
  CHECK(survives([&] { count = 1; }, 60));
  CHECK(count == 0);
  CHECK_THROWS_WITH(survives([] { refuse("100% wrong"); }, 60), "100% wrong");
  CHECK_FALSE(survives([] { std::raise(SIGKILL); }, 60));
  const auto for_ever = [&] {
    while (true) count = count + 1;
  };
  CHECK_FALSE(survives(for_ever, 1));
}

}  // namespace kilonet::compiler
