// Usage: node send.js URL. Sends with each client library, as docs/senders.md sets it up.
import { Client } from "@elastic/elasticsearch";
import { SpanKind, SpanStatusCode } from "@opentelemetry/api";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { BatchLogRecordProcessor, LoggerProvider } from "@opentelemetry/sdk-logs";
import { AggregationType, MeterProvider, PeriodicExportingMetricReader } from "@opentelemetry/sdk-metrics";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import pino from "pino";
import { pinoLoki } from "pino-loki";

const url = process.argv[2];
process.env.OTEL_EXPORTER_OTLP_ENDPOINT = url;
process.env.OTEL_EXPORTER_OTLP_TIMEOUT = "100000";

for (const [flavour, compression] of [["proto", "gzip"], ["http", "none"]]) {
  const exporterOf = async (signal, name) =>
    new (await import(`@opentelemetry/exporter-${signal}-otlp-${flavour}`))[name]({ compression });
  const resource = resourceFromAttributes({ "service.name": flavour });

  const logs = new LoggerProvider({
    resource,
    processors: [new BatchLogRecordProcessor({ exporter: await exporterOf("logs", "OTLPLogExporter") })],
  });
  logs.getLogger("checkout", "1.2").emit({
    timestamp: [1772366400, 123456789],
    severityNumber: 13,
    eventName: "declined",
    body: "card declined\0",
    attributes: { amount: 9.5, tries: 2, tags: ["a", "b"] },
  });

  const traces = new BasicTracerProvider({
    resource,
    spanProcessors: [new BatchSpanProcessor(await exporterOf("trace", "OTLPTraceExporter"))],
  });
  const span = traces.getTracer("checkout").startSpan("pay", {
    kind: SpanKind.SERVER,
    startTime: [1772366400, 0],
    attributes: { paid: false },
    links: [{ context: { traceId: "1".repeat(32), spanId: "2".repeat(16), traceFlags: 1 }, attributes: { n: 1 } }],
  });
  span.addEvent("retry", { n: 2 }, [1772366400, 5]);
  span.setStatus({ code: SpanStatusCode.ERROR, message: "declined" });
  span.end([1772366400, 250000000]);

  const metrics = new MeterProvider({
    resource,
    readers: [new PeriodicExportingMetricReader({ exporter: await exporterOf("metrics", "OTLPMetricExporter") })],
    views: [{ instrumentName: "size", aggregation: { type: AggregationType.EXPONENTIAL_HISTOGRAM, options: { maxSize: 2 } } }],
  });
  const meter = metrics.getMeter("checkout");
  meter.createCounter("orders.placed").add(3, { "http.route": "/pay" });
  for (const histogram of [
    meter.createHistogram("wait", { advice: { explicitBucketBoundaries: [4] } }),
    meter.createHistogram("size"),
  ]) {
    for (const value of [3, 7]) histogram.record(value);
  }
  await Promise.all([logs.shutdown(), traces.shutdown(), metrics.shutdown()]);
}

const result = await new Client({ node: url }).helpers.bulk({
  datasource: [{ "@timestamp": "2026-03-01T12:00:00Z", message: "indexed", level: "info" }],
  onDocument: () => ({ index: { _index: "elastic" } }),
});
if (result.successful !== 1) throw new Error(JSON.stringify(result));

pino(pinoLoki({ host: url, labels: { app: "pino" }, batching: false })).error("pushed");
