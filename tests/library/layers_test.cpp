#include "catch.hpp"
#include "harness/schedules.hpp"
#include "harness/suite.hpp"

namespace kilonet::test {

TEST_CASE("Layers give the result of their formula on every schedule") {
  constexpr int kSeeds = 8 * kTextures;
  REQUIRE(Suite::first() != nullptr);
  for (const Suite* suite = Suite::first(); suite != nullptr; suite = suite->next()) {
    DYNAMIC_SECTION(suite->name()) {
      for (const Subject& subject : *suite) {
        if (const auto failure = find_failure(subject, kSeeds)) {
          FAIL_CHECK(subject.name << "\nseed " << failure->seed << ", " << failure->schedule << ": "
                                  << failure->problem << "\nindex " << failure->index
                                  << ": expected " << failure->expected << ", got "
                                  << failure->actual);
        } else {
          SUCCEED(subject.name);
        }
      }
    }
  }
}

}  // namespace kilonet::test
