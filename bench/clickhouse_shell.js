// Usage: node clickhouse_shell.js CHDB_PACKAGE DATA_FOLDER END_LINE
// Each line of input is SQL as a JSON string. Its rows are printed as lines of JSON, then END_LINE.
const readline = require("node:readline");

const [chdb, folder, end] = process.argv.slice(2);
const session = new (require(chdb).Session)(folder);

readline
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    process.stdout.write(`${session.query(JSON.parse(line), "JSONCompactEachRow")}${end}\n`);
  })
  .on("close", () => session.close());
