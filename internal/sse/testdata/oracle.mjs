// Plays connections to the real browser SDK from a loopback server, and prints
// what it yields as one JSON object: {frames, cursor, drops}.
//
//   node oracle.mjs BROWSER_SDK_JS FROM_SEQUENCE CONNECTION...
//
// Each CONNECTION is a file, served once. The SDK reconnects when one ends.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { pathToFileURL } from "node:url";

const [sdkPath, from, ...connections] = process.argv.slice(2);
console.debug = console.warn = () => {};

/**
 * @type {{
 *   query(options: object): AsyncIterable<object>,
 *   getSseLastSequenceNum(query: object): number | undefined,
 *   getSseDropCounts(query: object): Record<string, number>,
 * }}
 */
const sdk = await import(pathToFileURL(sdkPath).href);

/** @type {object[]} */
const frames = [];

/**
 * Leaves out the events up to the client's cursor, as a server that resumes does.
 * @param {string} transcript
 * @param {number} cursor
 */
function after(transcript, cursor) {
  return transcript
    .split(/(?<=\n\n)/)
    .filter((event) => Number(/^id: (\d+)$/m.exec(event)?.[1] ?? Infinity) > cursor)
    .join("");
}

const server = createServer((request, response) => {
  if (request.method !== "GET") {
    request.resume();
    response.end("{}");
    return;
  }
  const next = connections.shift();
  if (next === undefined) {
    // The SDK has read all that there is, or it would not ask again.
    const result = { frames, cursor: sdk.getSseLastSequenceNum(query) ?? 0, drops: sdk.getSseDropCounts(query) };
    process.stdout.write(JSON.stringify(result), () => process.exit(0));
    return;
  }
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(after(readFileSync(next, "utf8"), Number(request.headers["last-event-id"] ?? 0)));
});
await new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(undefined)));

const url = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
const query = sdk.query({
  prompt: (async function* () {
    await new Promise(() => {}); // the user stays connected and sends nothing
  })(),
  sse: { streamUrl: url, sendUrl: url, sessionId: "session", fromSequenceNum: Number(from) },
});
for await (const frame of query) frames.push(frame);
