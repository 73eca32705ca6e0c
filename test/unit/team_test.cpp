#include "base/team.h"

#include <gtest/gtest.h>

#include <atomic>
#include <stdexcept>

#include "base/cancel.h"
#include "base/host_thread.h"

namespace columnar {
namespace {

TEST(Team, RunsEachIndexOnceAndHostWorkOnTheHost) {
  Team team(4);
  const std::thread::id host = std::this_thread::get_id();
  for (int round = 0; round < 20; ++round) {
    std::vector<int> visits(200);
    int on_host = 0;
    team.ForEach(visits.size(), [&](unsigned /*lane*/, size_t index) {
      ++visits[index];
      RunOnHost([&] { on_host += std::this_thread::get_id() == host ? 1 : 0; });
    });
    EXPECT_EQ(visits, std::vector(visits.size(), 1));
    EXPECT_EQ(on_host, 200);
  }
}

TEST(Team, AFailureAnywhereStopsEveryLane) {
  Team team(3);
  for (unsigned failing = 0; failing < 3; ++failing) {
    for (const bool on_host : {false, true}) {
      const auto fail = [] { throw std::domain_error("failed"); };
      const auto body = [&](unsigned lane) {
        if (lane == failing) on_host ? RunOnHost(fail) : fail();
        while (true) {
          CheckForCancel();
          Team::ServeHelpers();
          RunOnHost([] { std::this_thread::yield(); });
        }
      };
      EXPECT_THROW(team.Run(body), std::domain_error);
    }
  }
}

TEST(Team, TheHostRunsEveryLaneIfNoHelperIsAllowed) {
  const ThreadAllowance usual = thread_allowance;
  thread_allowance.take = [](unsigned /*wanted*/) { return 0U; };
  Team team(3);
  std::vector<unsigned> lanes;
  team.Run([&](unsigned lane) { lanes.push_back(lane); });
  thread_allowance = usual;
  EXPECT_EQ(lanes, (std::vector<unsigned>{0, 1, 2}));
  EXPECT_EQ(team.most_threads(), 1);
}

}  // namespace
}  // namespace columnar
