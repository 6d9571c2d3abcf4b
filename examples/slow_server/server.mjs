// A slow tool with a large result, in a form that every client can use. Run: node server.mjs PORT
//
// It reports progress, answers early with a handle to poll, and gives its result in pages. Jobs
// live in this process, so with several replicas they belong in a shared store.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { localhostHostValidation, toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";

const ANSWER_WITHIN = 3; // seconds: the shortest limit among the clients is 5
const PAGE = 6_000; // characters: the smallest limit among the clients is 8,000
const KEEP = 3_600_000; // milliseconds, after a job has ended

const jobs = new Map();

// The slow work: put yours here.
async function build(job) {
  for (let row = 0; row < job.rows; row++) {
    await sleep(10);
    job.lines.push(`${row},${row * row}`);
  }
}

function start(rows) {
  const handle = randomUUID();
  const job = { rows, lines: [], done: false };
  jobs.set(handle, job);
  job.ended = build(job) // it outlives this request
    .catch((error) => (job.error = error))
    .finally(() => {
      job.done = true;
      setTimeout(() => jobs.delete(handle), KEEP).unref();
    });
  return handle;
}

async function result(handle, offset, request) {
  const job = jobs.get(handle);
  if (!job) throw new Error("No export has that handle. Start it again.");
  const progressToken = request._meta?.progressToken;
  for (let waited = 0; waited < ANSWER_WITHIN && !job.done; waited++) {
    if (progressToken !== undefined) {
      const params = { progressToken, progress: job.lines.length, total: job.rows };
      await request.notify({ method: "notifications/progress", params });
    }
    await Promise.race([job.ended, sleep(1000)]);
  }
  if (job.error) throw job.error;
  let text = `Still running. Call export_result with handle=${handle}. Do not export again.`;
  if (job.done) {
    const [all, end] = [job.lines.join("\n"), offset + PAGE];
    const more = `\n[More: call export_result with handle=${handle} and offset=${end}.]`;
    text = all.slice(offset, end) + (end < all.length ? more : "");
  }
  return { content: [{ type: "text", text }] };
}

function reports() {
  const server = new McpServer({ name: "reports", version: "1.0.0" });
  server.registerTool(
    "export",
    {
      description: "Export a report. A long one gives a handle for export_result.",
      inputSchema: z.object({ rows: z.int() }),
    },
    ({ rows }, ctx) => result(start(rows), 0, ctx.mcpReq),
  );
  server.registerTool(
    "export_result",
    {
      description: "Wait for an export, and read a page of it.",
      inputSchema: z.object({ handle: z.string(), offset: z.int().default(0) }),
    },
    ({ handle, offset }, ctx) => result(handle, offset, ctx.mcpReq),
  );
  return server;
}

const [isLocal, serve] = [localhostHostValidation(), toNodeHandler(createMcpHandler(reports))];
createServer((request, response) => isLocal(request, response) && serve(request, response)).listen(
  Number(process.argv[2]),
  "127.0.0.1",
);
