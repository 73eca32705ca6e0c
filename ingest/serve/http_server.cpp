#include "ingest/serve/http_server.h"

#include <microhttpd.h>
#include <poll.h>

#include "ingest/database/connection.h"
#include "ingest/database/report.h"

namespace columnar::ingest {
namespace {

constexpr unsigned kMostClients = 1000;
// Longer than senders keep an idle connection, so that they are the ones to close it.
constexpr std::chrono::seconds kLongestIdle(330);
constexpr size_t kSlowestClientBytesASecond = size_t{32} << 10;

Clock::duration TimeToTransfer(size_t bytes) {
  return std::chrono::microseconds(bytes * 1'000'000 / kSlowestClientBytesASecond);
}

// Closing a socket that has unread data resets it, and the client would never see the answer.
void DiscardUntilClosed(int socket) {
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(5);
  constexpr int kSilenceMillis = 1000;
  pollfd readable{socket, POLLIN, 0};
  char bytes[16384];
  while (Clock::now() < deadline && poll(&readable, 1, kSilenceMillis) > 0 &&
         recv(socket, bytes, sizeof bytes, 0) > 0) {
  }
}

}  // namespace

// The library's own timeout restarts with every byte, so it would never end a client that drips.
struct HttpServer::Client {
  int socket;
  std::atomic<Clock::time_point> deadline;
  std::unique_ptr<Exchange> exchange;
  bool is_answered_early = false;
};

struct HttpServer::Callbacks {
  static Client* ClientOf(MHD_Connection* connection) {
    return static_cast<Client*>(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context);
  }

  static void OnConnection(HttpServer* server, MHD_Connection* connection, void** context,
                           MHD_ConnectionNotificationCode code) noexcept {
    const std::lock_guard lock(server->mutex_);
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
      const int socket =
          MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
      auto client = std::make_unique<Client>();
      client->socket = socket;
      client->deadline = Clock::now() + server->options_.patience;
      *context = client.get();
      server->clients_[*context] = std::move(client);
    } else {
      server->clients_.erase(*context);
    }
  }

  static void* OnFirstLine(HttpServer* server, const char*, MHD_Connection* connection) noexcept {
    ClientOf(connection)->deadline = Clock::now() + server->options_.patience;
    return nullptr;
  }

  static MHD_Result OnRequest(void* owner, MHD_Connection* connection, const char* path,
                              const char* method, const char*, const char* data, size_t* size,
                              void** context) noexcept {
    HttpServer& server = *static_cast<HttpServer*>(owner);
    Client& client = *ClientOf(connection);
    try {
      if (*context == nullptr) {
        *context = &client;
        ++server.exchanges_;
        client.deadline = kNoDeadline;
        client.exchange = server.begin_({method, path, Lookup(connection, MHD_HEADER_KIND),
                                         Lookup(connection, MHD_GET_ARGUMENT_KIND)});
        client.deadline = Clock::now() + server.options_.patience;
        client.is_answered_early = client.exchange->is_refused();
        return client.is_answered_early ? Respond(server, client, connection) : MHD_YES;
      }
      if (*size == 0) return Respond(server, client, connection);
      // The library cannot answer in the middle of a body, but a refused one earns no more time.
      if (!client.exchange->is_refused()) {
        client.exchange->Receive({data, *size});
        client.deadline = std::min(client.deadline.load() + TimeToTransfer(*size),
                                   Clock::now() + server.options_.patience);
      }
      *size = 0;
      return MHD_YES;
    } catch (const std::exception& problem) {
      ReportRarely(problem.what());
      return MHD_NO;  // Closes the connection, after which senders try again.
    }
  }

  static void OnCompleted(HttpServer* server, MHD_Connection* connection, void** context,
                          MHD_RequestTerminationCode) noexcept {
    if (*context == nullptr) return;
    Client& client = *ClientOf(connection);
    client.exchange.reset();
    --server->exchanges_;
    if (client.is_answered_early) DiscardUntilClosed(client.socket);
    client.deadline = Clock::now() + kLongestIdle;
  }

  static std::function<std::string_view(const char*)> Lookup(MHD_Connection* connection,
                                                             MHD_ValueKind kind) {
    return [=](const char* name) -> std::string_view {
      const char* value = MHD_lookup_connection_value(connection, kind, name);
      return value != nullptr ? value : "";
    };
  }

  static MHD_Result Respond(HttpServer& server, Client& client, MHD_Connection* connection) {
    client.deadline = kNoDeadline;
    Response answer = client.exchange->Answer();
    client.deadline =
        Clock::now() + server.options_.patience + TimeToTransfer(answer.body.size() / 32);
    const std::unique_ptr<MHD_Response, void (*)(MHD_Response*)> response(
        MHD_create_response_from_buffer(answer.body.size(), answer.body.data(),
                                        MHD_RESPMEM_MUST_COPY),
        MHD_destroy_response);
    if (response == nullptr) throw std::bad_alloc();
    if (!answer.content_type.empty())
      answer.headers.emplace_back("Content-Type", answer.content_type.c_str());
    if (!server.is_accepting_) answer.headers.emplace_back("Connection", "close");
    for (const auto& [name, value] : answer.headers)
      MHD_add_response_header(response.get(), name, value);
    return MHD_queue_response(connection, static_cast<unsigned>(answer.status), response.get());
  }
};

HttpServer::HttpServer(Listener& listener, Options options, BeginExchange begin)
    : listener_(listener), options_(std::move(options)), begin_(std::move(begin)) {
  const auto callback = [this](MHD_OPTION option, auto* function) {
    return MHD_OptionItem{option, reinterpret_cast<intptr_t>(function), this};
  };
  std::vector<MHD_OptionItem> items = {
      {MHD_OPTION_LISTEN_SOCKET, listener.socket(), nullptr},
      {MHD_OPTION_CONNECTION_LIMIT, kMostClients, nullptr},
      {MHD_OPTION_CONNECTION_MEMORY_LIMIT, 64 << 10, nullptr},
      callback(MHD_OPTION_NOTIFY_CONNECTION, Callbacks::OnConnection),
      callback(MHD_OPTION_URI_LOG_CALLBACK, Callbacks::OnFirstLine),
      callback(MHD_OPTION_NOTIFY_COMPLETED, Callbacks::OnCompleted)};
  unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
  if (!options_.certificate.empty()) {
    flags |= MHD_USE_TLS;
    items.push_back(
        {MHD_OPTION_HTTPS_MEM_CERT, 0, const_cast<char*>(options_.certificate.c_str())});
    items.push_back({MHD_OPTION_HTTPS_MEM_KEY, 0, const_cast<char*>(options_.key.c_str())});
    items.push_back(
        {MHD_OPTION_HTTPS_PRIORITIES, 0, const_cast<char*>("NORMAL:-VERS-TLS1.0:-VERS-TLS1.1")});
  }
  items.push_back({MHD_OPTION_END, 0, nullptr});
  daemon_ = MHD_start_daemon(flags, 0, nullptr, nullptr, Callbacks::OnRequest, this,
                             MHD_OPTION_ARRAY, items.data(), MHD_OPTION_END);
  if (daemon_ == nullptr) {
    throw std::runtime_error(
        options_.certificate.empty()
            ? "cannot start the HTTP server"
            : "cannot use the certificate and the key: both must be in PEM, and belong together");
  }
}

HttpServer::~HttpServer() {
  StopAccepting();
  MHD_stop_daemon(daemon_);
}

void HttpServer::CutOffStalledClients() {
  const std::lock_guard lock(mutex_);
  for (const auto& [context, client] : clients_) {
    if (client->deadline.load() < Clock::now()) shutdown(client->socket, SHUT_RDWR);
  }
}

void HttpServer::StopAccepting() {
  if (!is_accepting_.exchange(false)) return;
  MHD_quiesce_daemon(daemon_);
  // The socket must stay open until the daemon has stopped, but this refuses new clients at once.
  shutdown(listener_.socket(), SHUT_RDWR);
}

}  // namespace columnar::ingest
