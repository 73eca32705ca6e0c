#include <malloc.h>
#include <sys/resource.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>

#include "ingest/cli/arguments.h"
#include "ingest/cli/commands.h"
#include "ingest/database/report.h"
#include "ingest/load/interruption.h"
#include "ingest/serve/http_server.h"
#include "ingest/serve/receiver.h"

namespace columnar::ingest {
namespace {

constexpr const char* kServeIntroduction = R"(Usage: columnar-ingest serve [OPTION...]

Receives telemetry over HTTP, and answers once it is committed.

  /v1/logs, /v1/traces, /v1/metrics   OTLP, as protobuf or JSON
  /api/v1/write, /api/v1/read         Prometheus remote write 1.0 and remote read
  /loki/api/v1/push                   Loki
  /_bulk, /NAME/_bulk                 Elasticsearch
  /v1/lines                           a JSON object or text on each line
  /health, /metrics                   its own state

On any address but loopback, senders must give a PostgreSQL role and its password as HTTP Basic.)";

std::string ContentsOf(const std::string& path) {
  std::ifstream file(path);
  std::ostringstream contents;
  if (!file) throw std::runtime_error("cannot read " + path + ": " + std::strerror(errno));
  if (!(contents << file.rdbuf())) throw std::runtime_error(path + " is empty");
  return contents.str();
}

// A server that is down is no reason to stop. A table that cannot be made is.
void PrepareTables(const Receiver::Options& options, Clock::duration patience) {
  std::optional<Connection> connection;
  try {
    connection.emplace(options.connection, Clock::now() + patience);
    for (const Signal signal : {Signal::kLogs, Signal::kTraces, Signal::kMetrics}) {
      Table::OfSignal(*connection, signal);
    }
  } catch (const DatabaseError& error) {
    // Senders with roles of their own do not need the program to have one.
    if (!error.is_passing() && !options.requires_credentials) throw;
    Report(std::string("cannot check the tables yet: ") + error.what());
  }
}

void PrepareProcess() {
  std::signal(SIGPIPE, SIG_IGN);
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
#ifdef __GLIBC__
  // Otherwise each of many threads keeps the memory of its largest request.
  mallopt(M_ARENA_MAX, 2);
  mallopt(M_MMAP_THRESHOLD, 8 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
#endif
  CatchInterruption();
}

}  // namespace

int ServeCommand(std::span<char*> words) {
  Receiver::Options options;
  WriteContext context;
  std::string address = "127.0.0.1:4318", certificate, key;
  Arguments arguments(kServeIntroduction, options.connection);
  arguments.AddText("listen", "HOST:PORT", "default: 127.0.0.1:4318", address);
  arguments.AddFlag("require-credentials", "on loopback too, as behind a proxy",
                    options.requires_credentials);
  arguments.AddText("tls-cert", "FILE", "serve HTTPS with this certificate chain, in PEM",
                    certificate);
  arguments.AddText("tls-key", "FILE", "its private key", key);
  arguments.AddNumber("connections", "to the database, for each role (default: 2)", 1, 64,
                      [&](int count) { context.connections = count; });
  arguments.AddNumber(
      "memory", "MB of waiting requests, beyond which it answers 503 (default: 128)", 1, 1 << 20,
      [&](int megabytes) { options.memory_bytes = static_cast<size_t>(megabytes) << 20; });
  arguments.AddNumber("timeout", "seconds to wait for the database or a client (default: 10)", 1,
                      3600, [&](int seconds) { context.patience = std::chrono::seconds(seconds); });
  if (const auto rest = arguments.Parse(words); !rest.empty())
    throw UsageError("unexpected argument " + rest[0]);
  if (certificate.empty() != key.empty()) throw UsageError("--tls-cert and --tls-key go together");
  const bool has_tls = !certificate.empty();
  HttpServer::Options http{has_tls ? ContentsOf(certificate) : "", has_tls ? ContentsOf(key) : "",
                           context.patience};

  PrepareProcess();
  Listener listener(address);
  options.requires_credentials |= !listener.is_loopback();
  if (!listener.is_loopback() && !has_tls)
    Report("without --tls-cert, passwords cross the network in the clear");
  PrepareTables(options, context.patience);
  Receiver receiver(options, context);
  HttpServer server(listener, std::move(http),
                    [&](Request request) { return receiver.Begin(std::move(request)); });
  Report(std::string("listening on ") + (has_tls ? "https://" : "http://") + listener.address());

  while (!is_interrupted() || server.has_exchanges()) {
    Pause(is_interrupted() ? 10 : 200);
    if (is_interrupted()) server.StopAccepting();
    server.CutOffStalledClients();
    receiver.ForgetIdleAccounts();
  }
  return 0;
}

}  // namespace columnar::ingest
