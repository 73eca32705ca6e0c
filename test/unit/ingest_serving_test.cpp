#include <arpa/inet.h>
#include <gtest/gtest.h>

#include "ingest/database/series_cache.h"
#include "ingest/serve/listener.h"

namespace columnar::ingest {
namespace {

TEST(IngestServing, KnowsWhichAddressesNeedNoCredentials) {
  const auto is_loopback = [](const char* text) {
    sockaddr_storage address{};
    const bool is_v4 =
        inet_pton(AF_INET, text, &reinterpret_cast<sockaddr_in&>(address).sin_addr) == 1;
    if (!is_v4) inet_pton(AF_INET6, text, &reinterpret_cast<sockaddr_in6&>(address).sin6_addr);
    address.ss_family = is_v4 ? AF_INET : AF_INET6;
    return IsLoopback(address);
  };
  for (const char* text : {"127.0.0.1", "127.9.9.9", "::1"}) EXPECT_TRUE(is_loopback(text)) << text;
  for (const char* text : {"0.0.0.0", "192.0.2.127", "::", "2001:db8::1"}) {
    EXPECT_FALSE(is_loopback(text)) << text;
  }
}

TEST(IngestServing, AFullSeriesCacheStaysRightAndBounded) {
  Samples samples;
  std::vector<SeriesCache::Entry> entries;
  for (int i = 0; i < 1000; ++i) {
    const std::string name = std::to_string(i);
    Label label{kNameLabel, name};
    samples.BeginSeries({&label, 1});
    entries.push_back({samples.fingerprint(i), i + 1});
  }
  SeriesCache cache(256);
  cache.Find("a", samples);
  cache.Add("a", entries);
  const std::vector<int64_t> ids = cache.Find("a", samples);
  for (size_t i = 0; i < ids.size(); ++i) EXPECT_TRUE(ids[i] == 0 || ids[i] == entries[i].id);
  EXPECT_EQ(1000 - std::count(ids.begin(), ids.end(), 0), 192);

  EXPECT_EQ(cache.Find("b", samples), std::vector<int64_t>(1000));
  cache.Add("a", entries);
  EXPECT_EQ(cache.size(), 0U);
}

}  // namespace
}  // namespace columnar::ingest
