// For each job whose path it reads, prints our seconds and the peer's, or 0 if the peer cannot run it.
// Usage: node web_operators.mjs OUR_FOLDER PEER_FOLDER
import fs from "node:fs";
import process from "node:process";
import readline from "node:readline";

import { leastSeconds, onnxruntime, opkiln } from "./web_engines.mjs";

for await (const path of readline.createInterface(process.stdin)) {
  const job = JSON.parse(fs.readFileSync(path));
  const runs = [await opkiln(process.argv[2], job)];
  try {
    const peer = await onnxruntime(process.argv[3], job);
    await peer();
    runs.push(peer);
  } catch {
    // It has fewer types than the native one.
  }
  const [ours, theirs = 0] = await leastSeconds(runs, 3, 10);
  console.log(`${ours} ${theirs}`);
  for (const run of runs) run.close();
}
