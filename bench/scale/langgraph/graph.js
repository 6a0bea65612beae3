// A review as a LangGraph user would build it: fan out to three model calls, then merge.
// It reads a Load as JSON on stdin, and prints the times that it measured.
import { json } from "node:stream/consumers";
import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import Database from "better-sqlite3";

/**
 * @typedef {object} Load
 * @property {string} url The model's endpoint.
 * @property {string[]} requests The three bodies that Fleet sent for one review.
 * @property {string} file The code under review.
 * @property {number} warmUp Reviews to run before the clock starts.
 * @property {number} reviews
 * @property {number} inFlight
 */
/** @typedef {{summary: string, findings: object[]}} Reply */

const load = /** @type {Load} */ (await json(process.stdin));

const State = Annotation.Root({
  /** @type {import("@langchain/langgraph").LastValue<string>} */
  file: Annotation(),
  replies: Annotation({
    reducer: (/** @type {Reply[]} */ earlier, /** @type {Reply[]} */ later) => earlier.concat(later),
    default: () => [],
  }),
  /** @type {import("@langchain/langgraph").LastValue<object[]>} */
  findings: Annotation(),
});

/** @param {string} body */
function faction(body) {
  return async () => {
    const response = await fetch(load.url, { method: "POST", headers: { "content-type": "application/json" }, body });
    const events = (await response.text()).split("\n\n").filter((event) => event.startsWith("data: {"));
    const pieces = events.map((event) => JSON.parse(event.slice("data: ".length)).choices[0]?.delta.content ?? "");
    return { replies: [/** @type {Reply} */ (JSON.parse(pieces.join("")))] };
  };
}

const database = new Database("checkpoints.db");
database.pragma("journal_mode = WAL");
database.pragma("synchronous = FULL");

const graph = new StateGraph(State)
  .addNode("first", faction(load.requests[0]))
  .addNode("second", faction(load.requests[1]))
  .addNode("third", faction(load.requests[2]))
  .addNode("merge", (state) => ({ findings: state.replies.flatMap((reply) => reply.findings) }))
  .addEdge(START, "first")
  .addEdge(START, "second")
  .addEdge(START, "third")
  .addEdge(["first", "second", "third"], "merge")
  .addEdge("merge", END)
  .compile({ checkpointer: new SqliteSaver(database) });

/**
 * Runs reviews, and returns the nanoseconds that they took, together and each.
 * @param {number} count
 */
async function run(count) {
  /** @type {number[]} */
  const latencies = [];
  const started = process.hrtime.bigint();
  let left = count;
  const client = async () => {
    while (left-- > 0) {
      const asked = process.hrtime.bigint();
      // With "sync", as in Fleet, a step is on disk before the next one starts.
      const state = await graph.invoke(
        { file: load.file },
        { configurable: { thread_id: crypto.randomUUID() }, durability: "sync" },
      );
      if (state.replies.length !== load.requests.length) throw new Error("a reply is missing");
      latencies.push(Number(process.hrtime.bigint() - asked));
    }
  };
  await Promise.all(Array.from({ length: load.inFlight }, client));
  return { wall: Number(process.hrtime.bigint() - started), latencies };
}

await run(load.warmUp);
const times = await run(load.reviews);
const full = 2;
if (database.pragma("synchronous", { simple: true }) !== full) throw new Error("synchronous is no longer FULL");
console.log(JSON.stringify(times));
