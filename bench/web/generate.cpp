// Writes four weeks of synthetic page views as CSV on standard output.
//
//   generate views ROWS [SEED]
//
// The same arguments always give the same bytes. Columns follow schema.sql.

#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <initializer_list>
#include <string>
#include <string_view>

namespace {

constexpr int64_t kFirstSecond = 1'772'409'600;  // 2026-03-02 00:00 UTC
constexpr int64_t kSeconds = int64_t{28} * 86'400;
constexpr int64_t kSites = 3000;
constexpr size_t kOpenSessions = 64;
constexpr int64_t kAccountSeeds = int64_t{1} << 40;
constexpr int64_t kAudienceSeeds = int64_t{1} << 41;

// SplitMix64. It is cheap to seed, so what is always true of a visitor or a page is drawn anew from
// its number.
class Dice {
 public:
  explicit Dice(uint64_t seed) : state_(seed * 0xd1342543de82ef95ULL) {}

  int64_t Id() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15ULL;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
    return static_cast<int64_t>((bits ^ (bits >> 31)) >> 1);
  }
  int64_t Below(int64_t bound) { return Id() % bound; }
  bool Percent(double percent) { return Unit() * 100 < percent; }
  // Small values are far more likely than large ones.
  int64_t Skewed(int64_t bound) {
    return static_cast<int64_t>(std::pow(static_cast<double>(bound + 1), Unit())) - 1;
  }
  // Zero but for some percent.
  int64_t Rare(double percent, int64_t bound) { return Percent(percent) ? 1 + Skewed(bound) : 0; }
  std::string OneOf(std::initializer_list<const char*> texts) {
    return texts.begin()[Skewed(static_cast<int64_t>(texts.size()))];
  }

 private:
  double Unit() { return static_cast<double>(Id() >> 10) * 0x1p-53; }

  uint64_t state_;
};

std::string Term(int64_t number) {
  constexpr std::array<std::string_view, 16> kLatin = {"an", "bel", "cor", "di",  "ex", "fa",
                                                       "gu", "hol", "ix",  "jun", "ke", "lum",
                                                       "mo", "nor", "op",  "pra"};
  constexpr std::array<std::string_view, 16> kGreek = {"κα", "λο", "με", "νι", "πο", "ρα",
                                                       "σι", "τε", "φω", "χα", "δη", "γε",
                                                       "βα", "ζω", "θε", "ξυ"};
  const auto& syllables = number % 7 == 3 ? kGreek : kLatin;
  std::string term;
  for (number += 16; number > 0; number /= 16) term += syllables.at(number % 16);
  return term;
}

std::string Terms(int64_t seed, int64_t most, char between) {
  Dice dice(seed);
  std::string text = Term(dice.Skewed(30'000));
  for (int64_t more = dice.Below(most); more > 0; --more)
    text += between + Term(dice.Skewed(30'000));
  return text;
}

std::string Host(int64_t site) {
  return (site % 3 == 0 ? "www." : "") + Term(site * 7) + (site % 4 == 0 ? ".example" : ".test");
}

std::string Address(int64_t site, int64_t page) {
  std::string url = (site % 9 == 8 ? "http://" : "https://") + Host(site) + '/';
  if (page == 0) return url;
  url += Dice(page).OneOf({"catalog", "news", "search", "forum", "account", "checkout"});
  url += '/' + Terms(site + page * kSites, 4, '-');
  return page % 3 == 0 ? url + "?id=" + std::to_string(page) + "&sort=price" : url;
}

struct Session {
  int64_t id = 0, visitor = 0, site = 0, first_page = 0, page = 0, views = 0, views_left = 0;
};

class Tracker {
 public:
  Tracker(int64_t rows, uint64_t seed) : rows_(rows), dice_(seed) {}

  void WriteView(int64_t row) {
    Session& session = sessions_.at(dice_.Below(kOpenSessions));
    if (session.views_left == 0) Open(session);
    const int64_t previous_page = session.page;
    const bool is_reload = session.views > 0 && dice_.Percent(8);
    if (session.views > 0 && !is_reload) session.page = dice_.Skewed(50'000);
    --session.views_left;
    const int64_t source = Dice(session.id).Skewed(6);
    const std::string url = Address(session.site, session.page);
    const std::string referrer =
        session.views > 0 ? Address(session.site, previous_page) : Referrer(session, source);

    line_.clear();
    AddView(session, kFirstSecond + kSeconds * row / rows_ - dice_.Below(30));
    Add(url, Terms(session.site + session.page * kSites, 7, ' ') + " | " + Term(session.site * 7),
        referrer, Address(session.site, session.first_page), session.page % 40,
        Dice(session.page).OneOf({"article", "product", "list", "home", "form"}),
        dice_.Percent(2) ? 404 : 200, is_reload, session.views + session.views_left == 0,
        session.views_left == 0);
    AddSource(session, source);
    AddVisitor(Dice(session.visitor));
    AddTimingsAndActions();
    AddAudienceAndOrder(session);
    Add(Fingerprint(url), Fingerprint(referrer), dice_.Below(12),
        "4." + std::to_string(row * 5 / rows_) + '.' + std::to_string(session.site % 3));
    line_.back() = '\n';
    fwrite(line_.data(), 1, line_.size(), stdout);
    ++session.views;
  }

 private:
  void Open(Session& session) {
    session = {.id = dice_.Id(),
               .visitor = dice_.Percent(30) ? dice_.Skewed(rows_) : dice_.Below(rows_),
               .views_left = 1 + dice_.Skewed(14)};
    session.site = dice_.Percent(70) ? Dice(~session.visitor).Skewed(kSites) : dice_.Skewed(kSites);
    session.first_page = session.page = dice_.Skewed(50'000);
  }

  // Sources are 0 direct, 1 a search, 2 a link, 3 an advertisement, 4 mail, 5 a social network.
  static std::string Referrer(const Session& session, int64_t source) {
    Dice dice(session.id + 1);
    if (source == 0) return "";
    if (source == 1) return "https://www.finder" + std::to_string(dice.Skewed(9)) + ".example/";
    const int64_t site = dice.Skewed(20 * kSites);
    return Address(site, dice.Skewed(200));
  }

  static int64_t Fingerprint(const std::string& text) {
    uint64_t hash = 0;
    for (const char byte : text) hash = hash * 131 + static_cast<unsigned char>(byte);
    return Dice(hash).Id();
  }

  static std::string Time(time_t second, const char* format) {
    tm parts{};
    gmtime_r(&second, &parts);
    std::array<char, 32> text{};
    return {text.data(), strftime(text.data(), text.size(), format, &parts)};
  }

  static std::string Hundredths(int64_t count) {
    return std::to_string(count / 100) + '.' + std::to_string(100 + count % 100).substr(1);
  }

  void AddView(const Session& session, int64_t second) {
    Dice visitor(session.visitor + kAccountSeeds);
    const int64_t visitor_id = visitor.Id();
    const int64_t account = visitor.Percent(15) ? visitor.Below(90'000'000) : 0;
    const int64_t earlier_views = visitor.Rare(60, 900);
    const int64_t clock_error = visitor.Rare(20, 4000);
    Add(dice_.Id(), Time(second, "%FT%TZ"), Time(second, "%F"),
        Time(second + clock_error, "%FT%TZ"), session.site, visitor_id, session.id, account,
        earlier_views == 0, earlier_views + session.views);
  }

  void AddSource(const Session& session, int64_t source) {
    Dice dice(session.id + 1);
    const int64_t engine = source == 1 ? 1 + dice.Skewed(9) : 0;
    const std::string phrase = source == 1 ? Terms(dice.Skewed(rows_ * 20), 5, ' ') : "";
    const int64_t network = source == 3 ? 1 + dice.Skewed(18) : 0;
    const int64_t campaign = dice.Skewed(800);
    const auto tag = [&](const std::string& text) { return source >= 3 ? text : ""; };
    Add(source, engine, phrase, network, source == 3 ? std::to_string(dice.Id()) : "",
        tag(Term(campaign % 30)), tag(Dice(campaign).OneOf({"cpc", "email", "social", "banner"})),
        tag(Terms(campaign, 3, '_')), tag("creative-" + std::to_string(campaign % 50)),
        tag(Term(session.id % 5000)));
  }

  void AddVisitor(Dice dice) {
    const int64_t city = dice.Skewed(6000);
    Dice place(city);
    Add(dice.Below(int64_t{1} << 32));
    Add(city * 5 + dice.Skewed(5));
    Add(place.OneOf({"US", "DE", "GR", "BR", "IN", "FR", "JP", "GB", "PL", "NG", "MX", "SE"}),
        city / 4, Term(city), city % 24 * 60 - 660);
    Add(place.OneOf({"en", "de", "el", "pt", "hi", "fr", "ja", "es"}), dice.Skewed(5));
    for (const double percent : {3.0, 1.0}) Add(dice.Percent(percent));

    const int64_t browser = dice.Skewed(14);
    const int64_t major = 140 - dice.Skewed(40);
    const int64_t system = dice.Skewed(8);
    const bool is_mobile = system % 2 == 1;
    Add("Mozilla/5.0 (" + Term(system) + "; rv:" + std::to_string(major) + ".0) Layout/537.36 " +
            Term(browser) + '/' + std::to_string(major) + (is_mobile ? " Mobile" : ""),
        browser, major, major % 4, system, 10 + major % 7, is_mobile,
        is_mobile ? Terms(dice.Skewed(400), 2, ' ') : "", 2 << system % 4, 2 << browser % 5);
    const int64_t width = (is_mobile ? 360 : 1280) + 32 * dice.Skewed(is_mobile ? 6 : 40);
    const int64_t height = is_mobile ? width * 2 : width * 9 / 16;
    const int64_t margin = dice.Skewed(300);
    Add(width, height, width - (is_mobile ? 0 : margin), height - 80 - margin / 2,
        margin % 9 == 8 ? 30 : 24, dice.OneOf({"1", "2", "1.5", "3", "1.25"}), is_mobile);
    for (const double percent : {98.0, 22.0, 35.0}) Add(dice.Percent(percent));
  }

  void AddTimingsAndActions() {
    for (const int64_t most : {300, 500, 400}) Add(dice_.Rare(30, most));
    int64_t elapsed = 20;
    for (const int64_t most : {2000, 800, 4000, 9000}) Add(elapsed += dice_.Skewed(most));
    Add(elapsed / 2, dice_.Rare(50, 600));
    Add(Hundredths(dice_.Rare(40, 90)));
    const int64_t requests = 5 + dice_.Skewed(200);
    const int64_t errors = dice_.Rare(4, 20);
    Add(requests, requests * (2000 + dice_.Below(60'000)), requests / 3, errors,
        errors > 0 ? "TypeError: " + Term(errors * 11) + " is not a function" : "");
    for (const int64_t most : {1800, 101, 30}) Add(dice_.Skewed(most));
    for (const int64_t most : {400, 3600}) Add(dice_.Rare(6, most));
  }

  void AddAudienceAndOrder(const Session& session) {
    Dice visitor(session.visitor + kAudienceSeeds);
    for (const int64_t bound : {6, 3, 4, 65'536}) Add(visitor.Below(bound));
    Add(session.site % 50, session.visitor % 2, dice_.Rare(5, 60));
    Add(dice_.Percent(0.5) ? dice_.OneOf({"chat", "mail", "feed"}) : "");
    for (const double percent : {1.0, 4.0}) Add(dice_.Percent(percent));
    Add(session.page % 5 == 1 ? session.page * 17 : 0, dice_.Rare(10, 12));
    if (!dice_.Percent(1.5)) return Add("", 0, "", "");
    Add("order-" + std::to_string(dice_.Below(1'000'000'000)));
    Add(Hundredths(499 + dice_.Skewed(200'000)), visitor.OneOf({"USD", "EUR", "BRL", "JPY"}));
    Add(dice_.Percent(20) ? Term(dice_.Skewed(100)) : "");
  }

  // Compilers evaluate arguments in different orders, so no call rolls the same dice twice.
  template <typename... Fields>
  void Add(const Fields&... fields) {
    (AddField(fields), ...);
  }
  void AddField(int64_t number) { line_ += std::to_string(number) + ','; }
  void AddField(std::string_view text) { line_.append("\"").append(text).append("\","); }

  int64_t rows_;
  Dice dice_;
  std::array<Session, kOpenSessions> sessions_{};
  std::string line_;
};

}  // namespace

int main(int argc, char** argv) {
  const int64_t rows = argc > 2 && std::string_view(argv[1]) == "views" ? std::atoll(argv[2]) : 0;
  if (rows <= 0) {
    fputs("usage: generate views ROWS [SEED]\n", stderr);
    return 2;
  }
  Tracker tracker(rows, argc > 3 ? std::strtoull(argv[3], nullptr, 10) : 1);
  for (int64_t row = 0; row < rows; ++row) tracker.WriteView(row);
}
