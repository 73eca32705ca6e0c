#include "ingest/serve/accounts.h"

#include "ingest/database/report.h"
#include "ingest/records/ascii.h"
#include "ingest/records/visible_text.h"

namespace columnar::ingest {
namespace {

// How long a changed password or a lost LOGIN goes unnoticed.
constexpr std::chrono::seconds kTrustedFor(10);
constexpr std::chrono::minutes kKeptFor(5);
constexpr size_t kLongestRoleName = 63;

[[noreturn]] void RefuseLogin() {
  throw Refusal(Status::kUnauthorized,
                "give the name and password of a PostgreSQL role, as HTTP Basic");
}

bool EqualInConstantTime(std::string_view secret, std::string_view guess) {
  size_t difference = secret.size() ^ guess.size();
  for (size_t i = 0; i < guess.size(); ++i) {
    difference |= static_cast<uint8_t>(guess[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

void ReadCredentials(std::string_view authorization, ConnectionOptions& login) {
  if (!EqualIgnoringCase(TakeUntil(authorization, ' '), "Basic")) RefuseLogin();
  std::string pair;
  Rejections().Guard([&] { pair = FromBase64(Trimmed(authorization)); });
  std::string_view password = pair;
  login.user = TakeUntil(password, ':');
  login.password = password;
  // For an empty one, libpq would use this program's own.
  if (login.user.empty() || password.empty() || login.user.size() > kLongestRoleName ||
      pair.find('\0') != std::string::npos) {
    RefuseLogin();
  }
}

}  // namespace

Accounts::Accounts(ConnectionOptions options, WriteContext& context)
    : options_(std::move(options)), context_(context), checks_(4, context.patience) {
  options_.database_name = DatabaseNameOf(options_);
}

Accounts::Account Accounts::Find(const ConnectionOptions& login) {
  const std::lock_guard lock(mutex_);
  const auto found = accounts_.find(login.user);
  const bool is_it = found != accounts_.end() &&
                     EqualInConstantTime(found->second.writer->options().password, login.password);
  return is_it ? found->second : Account{};
}

void Accounts::Check(const ConnectionOptions& login) {
  try {
    if (Connection(login, Clock::now() + context_.patience).used_password()) return;
    ReportRarely("refused the role " + Quoted(login.user) +
                 ", as PostgreSQL did not ask for its "
                 "password: give it a line with scram-sha-256 in pg_hba.conf");
  } catch (const DatabaseError& error) {
    if (!error.sqlstate().starts_with("28") && error.sqlstate() != "42501") throw;
    ReportRarely("refused a sender: " + Quoted(login.user) +
                 " cannot log in; PostgreSQL's log says why");
  }
  RefuseLogin();
}

std::shared_ptr<GroupWriter> Accounts::LogIn(std::string_view authorization) {
  ConnectionOptions login = options_;
  ReadCredentials(authorization, login);
  const auto is_trusted = [](const Account& account) {
    return account.writer && Clock::now() - account.checked_at < kTrustedFor;
  };
  Account account = Find(login);
  if (is_trusted(account)) return account.writer;

  const Turns::Turn turn(checks_);
  if (is_trusted(account = Find(login))) return account.writer;
  Check(login);
  if (!account.writer) account.writer = std::make_shared<GroupWriter>(login, context_);
  account.checked_at = Clock::now();
  const std::lock_guard lock(mutex_);
  return (accounts_[login.user] = account).writer;
}

void Accounts::ForgetIdle() {
  const std::lock_guard lock(mutex_);
  std::erase_if(accounts_, [](const auto& entry) {
    return Clock::now() - entry.second.checked_at > kKeptFor;
  });
}

}  // namespace columnar::ingest
